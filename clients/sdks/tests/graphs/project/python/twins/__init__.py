"""The Python graphs. Each has a twin in ../../js."""
