"""The tasks that vehicles make."""
