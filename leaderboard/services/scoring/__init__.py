"""Stored files to stored results, each keyed by all that went into it."""
