"""Benchmarks: the file that describes one, applying it, and what readers see of it."""
