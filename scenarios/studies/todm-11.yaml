# TODM's Figure 11: the vehicles' CPU, and how much is offloaded.
# One training each: of the paper's 1,000 episodes for todm-ddpg, and of 400 for the quicker others.
scenario: todm
grid:
  vehicles.cpu: [0.9 GHz, 1.2 GHz, 1.5 GHz]
policies:
  - optimal
  - {train: todm-ddpg}
  - {train: todm-dqn, settings: {episodes: 400}}
  - edge_first
  - cloud share=0.425
seeds: 3
episodes: 10
metrics: [total_cost, offloaded_share]
