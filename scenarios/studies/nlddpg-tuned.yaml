# NLDDPG with the `tuned` preset, which is ours and not the paper's.
# Three trainings, evaluated on the same runs as Figure 7.
scenario: nlddpg
policies:
  - optimal
  - {name: nlddpg tuned, train: nlddpg, settings: {preset: tuned}, each_seed: true}
  - edge
seeds: 3
episodes: 30
metrics: [total_cost, offloaded_share]
