"""Replicas of the real binary on a throw-away PostgreSQL cluster, for `scripts/chaos` and `scripts/writes-per-turn`."""
