"""Links, with one file for each way to share one."""
