"""What runs the `ddpg`, `dqn` and `sac` checkpoints of format 1, so that they decide as they did."""
