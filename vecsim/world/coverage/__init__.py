"""Where the RSUs stand, how they are wired, when they are down, and whom they serve."""
