"""Servers and their cores, with one file for each scheduler."""
