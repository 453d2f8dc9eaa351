"""Many runs and their statistics.

`spec` reads a study, `plan` turns it into keyed jobs, `pools` run those through `jobs`, `store`
keeps what they return, and `result` and `outputs` make the tables and figures.
"""
