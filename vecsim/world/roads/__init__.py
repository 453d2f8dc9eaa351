"""The road graph, the frame that all inputs share, and routes."""
