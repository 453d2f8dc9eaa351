# NLDDPG's Figure 6: the four learners.
# Three trainings each, of the paper's 600 episodes.
scenario: nlddpg
policies:
  - optimal
  - {train: nlddpg, each_seed: true}
  - {train: nldqn, each_seed: true}
  - {train: nlddpg-ddpg, each_seed: true}
  - {train: nlddpg-dqn, each_seed: true}
seeds: 3
episodes: 30
metrics: [total_cost, offloaded_share]
