"""Published baselines for decisions that last. Each module lists its own in `POLICIES`."""
