# TODM's Figure 12a: the weight of energy; that of delay is the rest.
# One training each: of the paper's 1,000 episodes for todm-ddpg, and of 400 for the quicker others.
scenario: todm
grid:
  energy weight:
    '0.1': {cost.energy_weight: 0.1, cost.delay_weight: 0.9}
    '0.5': {cost.energy_weight: 0.5, cost.delay_weight: 0.5}
    '0.9': {cost.energy_weight: 0.9, cost.delay_weight: 0.1}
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
