"""The run folder: its schema, and how it is written, checked, read and migrated."""
