"""Users, their credentials and log-ins, and their own part in a benchmark."""
