# NLDDPG's Figure 8: the data budget, with the cap on slots scaled alike.
# One training each, of 100 episodes with a buffer of 3,000; the paper has 600 and 40,000.
scenario: nlddpg
grid:
  budget:
    5 GiB: {budget.data: 5 GiB, duration: 16200 s}
    10 GiB: {budget.data: 10 GiB, duration: 32400 s}
    15 GiB: {budget.data: 15 GiB, duration: 48600 s}
policies:
  - optimal
  - {train: nlddpg, settings: {episodes: 100, buffer: 3000}}
  - local
  - edge
  - random target=edge
seeds: 3
episodes: 10
metrics: [total_cost, offloaded_share]
