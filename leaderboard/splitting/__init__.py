"""Making splits and folds from a labelled table, and reporting on them."""
