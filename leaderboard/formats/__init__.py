"""Bytes to a table. `open.py` is the way in."""
