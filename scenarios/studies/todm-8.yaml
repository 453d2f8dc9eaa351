# TODM's Figure 8: without normalisation, and without exploration noise.
# One training each, of the paper's 1,000 episodes.
scenario: todm
policies:
  - optimal
  - name: todm-ddpg
    train: todm-ddpg
  - name: no normalisation
    train: todm-ddpg
    settings: {normalise: false}
  - name: no noise
    train: todm-ddpg
    settings: {noise_variance: 0}
seeds: 3
episodes: 10
metrics: [total_cost, offloaded_share]
