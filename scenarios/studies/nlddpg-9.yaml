# NLDDPG's Figure 9: the number of vehicles.
# One training each, with a third of the paper's episodes and of its buffer.
scenario: nlddpg
grid:
  vehicles.mobility.count: [5, 10, 20]
policies:
  - optimal
  - {train: nlddpg, settings: {episodes: 200, buffer: 13000}}
  - local
  - edge
  - random target=edge
seeds: 3
episodes: 10
metrics: [total_cost, offloaded_share]
