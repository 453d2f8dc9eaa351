"""Learners that decide each task by itself, and so run on any number of vehicles and RSUs."""
