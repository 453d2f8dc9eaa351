"""Nearby vehicles as targets."""
