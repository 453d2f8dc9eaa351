"""From time stamps to outcomes and costs; and the charges that belong to no task."""
