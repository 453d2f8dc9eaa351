"""A policy to edit. `help(vecsim.Observation)` lists all that it can see."""

import numpy as np

import vecsim


class MyPolicy:
    """Offload most of each task to the serving RSU, or to the cloud when that one is busy."""

    # Change these from the command line with --policy-set share=0.5
    def __init__(self, share: float = 0.8, longest_wait: float = 0.05) -> None:
        self.share = share
        self.longest_wait = longest_wait

    def decide(self, obs: vecsim.Observation) -> vecsim.Decision:
        rsu = obs.tasks.rsu  # one entry per task; -1 out of coverage
        free = np.flatnonzero(obs.servers.wait <= self.longest_wait)
        target = np.where(np.isin(rsu, free), vecsim.EDGE, vecsim.CLOUD)
        return vecsim.Decision(target=target, share=self.share)
