"""The clock, and the one mechanism by which links and cores are shared."""
