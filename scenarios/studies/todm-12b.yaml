# TODM's Figure 12b: the number of vehicles, with seven MEC cores and the same data in all.
# One training each: of the paper's 1,000 episodes for todm-ddpg, and of 400 for the quicker others.
scenario: todm
set: {rsus.server.cores: 7, rsus.server.capacity: 7}
grid:
  vehicles.mobility.count: [10, 20, 30, 40]
policies:
  - optimal
  - {train: todm-ddpg}
  - {train: todm-dqn, settings: {episodes: 400}}
  - {train: todm-ac, settings: {episodes: 400}}
  - edge_first
  - cloud share=0.425
  - local
  - cloud
seeds: 3
episodes: 10
metrics: [total_cost, offloaded_share]
