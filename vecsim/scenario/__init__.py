"""The typed, frozen description of what to simulate, and its YAML form."""
