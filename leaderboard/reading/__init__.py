"""A table to values in the gold's order."""
