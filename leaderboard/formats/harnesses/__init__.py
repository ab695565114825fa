"""The logs of evaluation harnesses, a module for each. Nothing in a log is ever run."""
