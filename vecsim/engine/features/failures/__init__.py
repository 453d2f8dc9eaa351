"""Outages of servers and of the cloud link, and what becomes of work that fails."""
