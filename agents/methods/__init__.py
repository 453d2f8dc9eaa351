"""DDPG, DQN and SAC. Each learns one kind of choice, whichever that is."""
