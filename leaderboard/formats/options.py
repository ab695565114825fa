"""What a submission may say about its own file."""

LAYOUT_OPTIONS = ("id_column", "prediction_column", "skip_lines")
