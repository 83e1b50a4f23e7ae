"""Checks that the modules of each large crate depend on each other in one direction only."""
