"""From a decision to parts, and the steps of each part."""
