"""The nodes, each with its own identity, and the way from a vehicle to a server."""
