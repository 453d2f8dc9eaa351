# TODM's Figure 11: the vehicles' CPU, and how much is offloaded.
# One training of 400 episodes each; the paper's have 1,000.
scenario: todm
grid:
  vehicles.cpu: [0.9 GHz, 1.2 GHz, 1.5 GHz]
policies:
  - optimal
  - {train: todm-ddpg, settings: {episodes: 400}}
  - {train: todm-dqn, settings: {episodes: 400}}
  - edge_first
  - cloud share=0.425
seeds: 3
episodes: 10
metrics: [total_cost, offloaded_share]
