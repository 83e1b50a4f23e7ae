"""The worker process. Nothing in here is for users to import."""
