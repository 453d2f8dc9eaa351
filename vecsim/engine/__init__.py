"""All that a decision touches, as SimPy processes.

To follow one task, read in this order:

- `controller`: asks for a decision at each boundary, and splits the task into parts
- `journey`: the steps of a part, from the upload to the result's return
- `access`, `link`, `wire`, `server`: the stations at which a part spends its time
- `vehicle`, `deadlines`: what can interrupt it
- `ledger`, `settlement`: how its time stamps become a row of the trace
- `simulation`, `runner`: what drives it all
"""
