"""Where vehicles are: generated traffic, replayed traces, and their types."""
