"""What organisers do to a benchmark, and the log that records it."""
