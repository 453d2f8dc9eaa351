scenario: depot.yaml
policies:
  - greedy
  - {train: ddpg, settings: {episodes: 1, rounds: 1, evaluation_episodes: 1, hidden: 2, trials: 0}}
seeds: 2
metrics: [cost, latency_p99, on_time_rate, utilisation, battery.spent]
