# TODM's Figure 5: the replay buffer's size, with learning from 1,000 transitions or once it is full.
# One training each, with two fifths of the paper's episodes and of its buffers.
scenario: todm
policies:
  - optimal
  - name: buffer 2,000
    train: todm-ddpg
    settings: {episodes: 400, buffer: 2000}
  - name: buffer 20,000
    train: todm-ddpg
    settings: {episodes: 400, buffer: 20000}
  - name: buffer 200,000
    train: todm-ddpg
    settings: {episodes: 400, buffer: 200000}
  - name: buffer 20,000, once full
    train: todm-ddpg
    settings: {episodes: 400, buffer: 20000, learning_starts: null}
  - name: buffer 200,000, once full
    train: todm-ddpg
    settings: {episodes: 400, buffer: 200000, learning_starts: null}
seeds: 3
episodes: 10
metrics: [total_cost, offloaded_share]
