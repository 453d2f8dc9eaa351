scenario: lot.yaml
grid: {rsus.server.cores: [1, 2]}
policies: [greedy, priced link_price=3, {train: priced, settings: {rounds: 1}}]
seeds: 2
metrics: cost
