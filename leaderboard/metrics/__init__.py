"""What a metric is, the metrics that several tasks share, and plug-ins."""
