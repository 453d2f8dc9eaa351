"""All that a decision touches, as SimPy processes.

To follow one task, read in this order:

- `controller`: asks a `question` at each boundary
- `dispatch`: splits the task into parts, once `admission` lets it in
- `journey`: the steps of a part, from the upload to the result's return
- `access`, `link`, `wire`, `server`, `cores`: the stations at which a part spends its time
- `vehicle`, `deadlines`, `failures`: what can interrupt it
- `ledger`, `settlement`: how its time stamps become a row of the trace
- `simulation`, `runner`: what drives it all

The rest is for scenarios that ask for it: `pending` and `graph` (holds and subtasks), `sidelinks`,
`split_link`, `interference`, `serial` and `convoys`. What they do to a part goes in its `notes`.
"""
