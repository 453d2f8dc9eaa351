# NLDDPG's Figure 5: the replay buffer's size. Learning starts when it is full.
# One training each, with a third of the paper's episodes and of its buffer.
scenario: nlddpg
policies:
  - optimal
  - name: buffer 1,300
    train: nlddpg
    settings: {episodes: 200, buffer: 1300}
  - name: buffer 13,000
    train: nlddpg
    settings: {episodes: 200, buffer: 13000}
  - name: buffer 130,000
    train: nlddpg
    settings: {episodes: 200, buffer: 130000}
seeds: 3
episodes: 10
metrics: [total_cost, offloaded_share]
