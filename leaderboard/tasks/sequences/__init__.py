"""The tasks on tagged sentences, which share their files: tagging and spans."""
