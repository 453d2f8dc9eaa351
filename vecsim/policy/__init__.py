"""What a policy sees and answers, the built-in policies, and finding a policy by name."""
