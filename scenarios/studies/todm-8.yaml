# TODM's Figure 8: without normalisation, and without exploration noise.
# One training of 400 episodes each; the paper's have 1,000.
scenario: todm
policies:
  - optimal
  - name: todm-ddpg
    train: todm-ddpg
    settings: {episodes: 400}
  - name: no normalisation
    train: todm-ddpg
    settings: {episodes: 400, normalise: false}
  - name: no noise
    train: todm-ddpg
    settings: {episodes: 400, noise_variance: 0}
seeds: 3
episodes: 10
metrics: [total_cost, offloaded_share]
