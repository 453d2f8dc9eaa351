"""The record of a run: its format, writing it, reading it, and its summary."""
