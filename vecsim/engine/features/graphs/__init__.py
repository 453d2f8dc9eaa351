"""Tasks that are graphs of subtasks."""
