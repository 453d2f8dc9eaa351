"""What runs the `ddpg`, `dqn` and `sac` checkpoints of format 1, which decide as they did."""
