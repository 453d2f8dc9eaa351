# TODM's Figure 6: the discount.
# One training each, of the paper's 1,000 episodes.
scenario: todm
policies:
  - optimal
  - name: discount 0.01
    train: todm-ddpg
  - name: discount 0.5
    train: todm-ddpg
    settings: {discount: 0.5}
  - name: discount 0.99
    train: todm-ddpg
    settings: {discount: 0.99}
seeds: 3
episodes: 10
metrics: [total_cost, offloaded_share]
