# No rule that changed in format 2 touches its costs, except the links' efficiency and the unit of
# prices, which is (2 + 4) / 1.5 = 4.
duration: 3 s
slot: 100 ms
vehicles:
  mobility: {kind: parked, at: [[20, 0], [40, 0], [60, 0], [80, 0], [100, 0], [120, 0]]}
  cpu: 1 GHz
rsus:
  placement: {kind: points, at: [[0, 0]]}
  link: {kind: urban_los, bandwidth: 2 MHz, shadowing: 0 dB}
  server: {cores: 2, cpu: 2 GHz}
tasks:
  - {name: job, arrivals: {poisson: 2/s}, size: 2 Mbit, cycles: 0.4 Gcycles, deadline: 1 s}
cost: {delay_weight: 2, energy_weight: 0, miss_penalty: 4}
