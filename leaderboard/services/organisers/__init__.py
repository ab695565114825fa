"""What organisers do to a running benchmark and its people."""
