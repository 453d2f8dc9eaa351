"""What training needs whatever the learner: its scenarios, its files and its curve."""
