"""Gold and predictions in, a board's plain data out."""
