# NLDDPG's Figure 5: the replay buffer's size. Learning starts when it is full.
# One training each, with a sixth of the paper's episodes and of its buffer.
scenario: nlddpg
policies:
  - optimal
  - name: buffer 650
    train: nlddpg
    settings: {episodes: 100, buffer: 650}
  - name: buffer 6,500
    train: nlddpg
    settings: {episodes: 100, buffer: 6500}
  - name: buffer 65,000
    train: nlddpg
    settings: {episodes: 100, buffer: 65000}
seeds: 3
episodes: 10
metrics: [total_cost, offloaded_share]
