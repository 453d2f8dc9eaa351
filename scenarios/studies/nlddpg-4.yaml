# NLDDPG's Figure 4: the learning rate.
# One training each, with a third of the paper's episodes and of its buffer.
scenario: nlddpg
policies:
  - optimal
  - name: rate 6e-6
    train: nlddpg
    settings: {episodes: 200, buffer: 13000, actor_learning_rate: 6e-6, critic_learning_rate: 6e-6}
  - name: rate 6e-7
    train: nlddpg
    settings: {episodes: 200, buffer: 13000}
  - name: rate 6e-8
    train: nlddpg
    settings: {episodes: 200, buffer: 13000, actor_learning_rate: 6e-8, critic_learning_rate: 6e-8}
seeds: 3
episodes: 10
metrics: [total_cost, offloaded_share]
