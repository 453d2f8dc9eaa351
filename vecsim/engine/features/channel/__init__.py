"""Channels of the user's own that follow the policy's controls."""
