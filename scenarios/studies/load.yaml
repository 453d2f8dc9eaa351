# How the policies fare as the highway fills up: `vecsim sweep load`.
scenario: highway
set: {duration: 20 s}   # the same at every point
grid:
  vehicles.mobility.count: [40, 70, 100, 130]
policies:   # each is compared with the first
  - greedy
  - priced
  - {policy: edge, grid: {share: [0.5, 0.8]}}
seeds: 5
