# TODM's Figure 9: the learners against each other, and against rules.
# Three trainings each, of the paper's 1,000 episodes.
scenario: todm
policies:
  - optimal
  - {train: todm-ddpg, each_seed: true}
  - {train: todm-dqn, each_seed: true}
  - {train: todm-ac, each_seed: true}
  - edge_first
  - cloud share=0.425
  - local
  - cloud
seeds: 3
episodes: 30
metrics: [total_cost, offloaded_share]
