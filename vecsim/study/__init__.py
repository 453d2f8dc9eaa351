"""Many runs and their statistics.

`spec` reads a study, `plan` turns it into keyed jobs, `parcels` copies the user's code into them,
`pools` run them through `jobs`, `store` keeps what they return, and `result` and `outputs` make the
tables and figures.
"""
