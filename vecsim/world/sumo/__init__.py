"""Traffic that SUMO drives, and maps that its netconvert reads."""
