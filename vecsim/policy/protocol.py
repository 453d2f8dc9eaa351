"""What a policy is."""

from typing import Protocol, runtime_checkable

from vecsim.policy.decision import Decision
from vecsim.policy.observation import Observation


@runtime_checkable
class Policy(Protocol):
    """Any object with a `decide` method. Two more members are optional:

    - `reset(scenario, rng)` is called before a run's first decision. Draw random numbers from
      `rng`, a NumPy generator, and the run's seed will repeat them.
    - `needs_idle_slots = False` spares the policy the slots that have no task to decide.
    """

    def decide(self, obs: Observation) -> Decision:
        """Return the `Decision` for the tasks of the observation `obs`."""
