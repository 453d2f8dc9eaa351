"""What moves through the engine: tasks, what was decided for them, and their parts."""
