"""Why one task took as long as it did, in words."""
