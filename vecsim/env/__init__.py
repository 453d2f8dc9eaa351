"""Gymnasium and PettingZoo environments, as thin layers over `Simulation`."""
