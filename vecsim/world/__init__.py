"""All that no policy can change, as a pure function of the scenario and the seed."""
