# NLDDPG's Figure 7: the trained NLDDPG against local, full and random offloading.
# Three trainings, of the paper's 600 episodes.
scenario: nlddpg
policies:
  - optimal
  - {train: nlddpg, each_seed: true}
  - local
  - edge
  - random target=edge
seeds: 3
episodes: 30
metrics: [total_cost, offloaded_share]
