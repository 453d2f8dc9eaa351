# TODM's Figure 10: the size of tasks.
# One training each: of the paper's 1,000 episodes for todm-ddpg, and of 400 for the quicker others.
scenario: todm
grid:
  size:
    60-70 Mbit: {tasks.task.size: {uniform: [60 Mbit, 70 Mbit]}}
    70-80 Mbit: {tasks.task.size: {uniform: [70 Mbit, 80 Mbit]}}
    80-90 Mbit: {tasks.task.size: {uniform: [80 Mbit, 90 Mbit]}}
    90-100 Mbit: {tasks.task.size: {uniform: [90 Mbit, 100 Mbit]}}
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
metrics: [total_cost, cost, offloaded_share]
