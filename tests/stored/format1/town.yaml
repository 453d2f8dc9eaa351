# Every kind of radio link, lost tasks and a graph.
duration: 2 s
road: {kind: highway, length: 600 m}
vehicles: {mobility: {kind: drive, count: 4, speed: 100 km/h}}
rsus:
  placement: {kind: points, at: [[100, 10], [400, 10]]}
  handoff: a3
cellular: {}
cloud: {}
v2v: {parked: [[300, 0]]}
tasks:
  - name: frame
    arrivals: {poisson: 2/s}
    size: {uniform: [1 Mbit, 60 Mbit]}
    cycles: 0.3 Gcycles
    result: 20 kbit
    deadline: 300 ms
    on_deadline: drop
  - name: graph
    arrivals: {at: [0.5]}
    subtasks:
      - {name: detect, cycles: 0.2 Gcycles, size: 1 Mbit}
      - {name: act, cycles: 0.1 Gcycles, after: {detect: 10 kbit}}
