# TODM's Figure 5: the replay buffer's size, with learning from 1,000 transitions or once it is full.
# One training each, with a fifth of the paper's episodes and of its buffers.
scenario: todm
policies:
  - optimal
  - name: buffer 1,000
    train: todm-ddpg
    settings: {episodes: 200, buffer: 1000}
  - name: buffer 10,000
    train: todm-ddpg
    settings: {episodes: 200, buffer: 10000}
  - name: buffer 100,000
    train: todm-ddpg
    settings: {episodes: 200, buffer: 100000}
  - name: buffer 10,000, once full
    train: todm-ddpg
    settings: {episodes: 200, buffer: 10000, learning_starts: null}
  - name: buffer 100,000, once full
    train: todm-ddpg
    settings: {episodes: 200, buffer: 100000, learning_starts: null}
seeds: 3
episodes: 10
metrics: [total_cost, offloaded_share]
