"""Where each task goes, how much of it, and with what speed, power and weights."""
