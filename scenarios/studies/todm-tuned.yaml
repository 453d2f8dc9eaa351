# TODM's DDPG with the `tuned` preset, which is ours and not the paper's.
# Three trainings, evaluated on the same runs as Figure 9.
scenario: todm
policies:
  - optimal
  - {name: todm-ddpg tuned, train: todm-ddpg, settings: {preset: tuned}, each_seed: true}
  - edge_first
  - cloud share=0.425
seeds: 3
episodes: 30
metrics: [total_cost, offloaded_share]
