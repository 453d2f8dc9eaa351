# TODM's Figure 5: the replay buffer's size, with learning from 1,000 transitions or once it is full.
# One training each, of the paper's 1,000 episodes.
scenario: todm
policies:
  - optimal
  - name: buffer 5,000
    train: todm-ddpg
    settings: {buffer: 5000}
  - name: buffer 50,000
    train: todm-ddpg
  - name: buffer 500,000
    train: todm-ddpg
    settings: {buffer: 500000}
  - name: buffer 50,000, once full
    train: todm-ddpg
    settings: {learning_starts: null}
  - name: buffer 500,000, once full
    train: todm-ddpg
    settings: {buffer: 500000, learning_starts: null}
seeds: 3
episodes: 10
metrics: [total_cost, offloaded_share]
