"""A tea shop's support agent."""
