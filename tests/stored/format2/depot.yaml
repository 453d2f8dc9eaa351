name: depot
duration: 3 s
road: {kind: grid, blocks: [1, 1], block_length: 200 m}
vehicles:
  mobility: {kind: drive, count: 4}
  battery: {capacity: 0.6 J, harvest: 0.1 W}
rsus:
  placement: {at: [[0, 0], [200, 200]]}
  radius: 150 m
  server:
    cores: 1
    storage: 20 Mbit
    background: {load: 0.3}
    power: {idle: 20 W, busy: 5 W, wake: 50 ms}
backhaul: {rate: 100 Mbit/s}
uavs: [{at: [200, 0], battery: 2 kJ}]
services: [{name: app, count: 3, size: 10 Mbit}]
prices: {edge: {per_cycle: 1e-10}}
features: [toll]
tasks:
  - name: job
    service: app
    arrivals: {poisson: 2/s}
    size: 4 Mbit
    cycles: {uniform: [0.2 Gcycles, 0.8 Gcycles]}
    deadline: 300 ms
    on_deadline: drop
