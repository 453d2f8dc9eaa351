# A scenario on your own files; paths start from this one. `vecsim check FILE --plot` says what was
# read from them, and draws it. A bare number is in SI units (s, m, bit, Hz, W).
$duration
# slot: 50 ms   # the policy is asked this often; by default a tenth of the shortest deadline

$road

vehicles:
  mobility: $mobility
  cpu: 1 GHz

rsus:
  placement: $placement
  radius: 250 m
  link: {kind: urban_los, bandwidth: 20 MHz}   # or urban_nlos, highway_los, macro
  handoff: {kind: nearest, interruption: 50 ms}   # or a3
  server: {cores: 4, cpu: 5 GHz}

backhaul: {rate: 1 Gbit/s, latency: 2 ms}
cellular:   # takes over where no RSU reaches
  link: {kind: fixed_rate, rate: 100 Mbit/s}
cloud: {cores: unlimited, cpu: 10 GHz, latency: 40 ms}

tasks:
  - name: perception
    arrivals: {poisson: 0.5/s}   # per vehicle; or from a table: {file: tasks.csv}
    size: {uniform: [0.5 Mbit, 2 Mbit]}
    cycles: 400 cycles/bit
    result: 20 kbit
    deadline: 500 ms
