"""All that a decision touches, as SimPy processes. The page Architecture follows a task here.

The core, in the order in which its folders build on one another, is `kernel`, `parts`, `radio` and
`compute`, `topology`, `accounting` and `tasks`. `system` joins them, `controller` and `observer`
face the policy, and `simulation` and `runner` drive it all. Further models are `features`, which
meet the core only through `feature` and `hooks`.
"""
