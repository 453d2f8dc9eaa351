"""Work on a server that belongs to no vehicle."""
