# TODM's Figure 7: the variance of the exploration noise.
# One training each, of the paper's 1,000 episodes.
scenario: todm
policies:
  - optimal
  - name: variance 0.001
    train: todm-ddpg
    settings: {noise_variance: 0.001}
  - name: variance 0.01
    train: todm-ddpg
  - name: variance 0.2
    train: todm-ddpg
    settings: {noise_variance: 0.2}
seeds: 3
episodes: 10
metrics: [total_cost, offloaded_share]
