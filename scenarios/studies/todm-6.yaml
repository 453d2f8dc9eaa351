# TODM's Figure 6: the discount.
# One training of 400 episodes each; the paper's have 1,000.
scenario: todm
policies:
  - optimal
  - name: discount 0.01
    train: todm-ddpg
    settings: {episodes: 400}
  - name: discount 0.5
    train: todm-ddpg
    settings: {episodes: 400, discount: 0.5}
  - name: discount 0.99
    train: todm-ddpg
    settings: {episodes: 400, discount: 0.99}
seeds: 3
episodes: 10
metrics: [total_cost, offloaded_share]
