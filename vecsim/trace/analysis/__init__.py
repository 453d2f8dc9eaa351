"""What is derived from the stored tables."""
