"""What a scenario amounts to, found without running it."""
