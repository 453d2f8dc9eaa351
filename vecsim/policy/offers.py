"""The two usual remote candidates of every task, as arrays for learners."""

from typing import Any

from vecsim.model.codes import CLOUD, EDGE
from vecsim.policy.observation import Observation
from vecsim.policy.tables import Candidates

REMOTE_TARGETS = (EDGE, CLOUD)
"""The targets of the two halves of `offers`."""


def offers(obs: Observation) -> Candidates:
    """Return the first rows of the candidates of `obs`: each task at its RSU, then each in the
    cloud.
    """
    return obs.forecast.table().take(slice(2 * len(obs.tasks)))


def upload_time(airtime: Any, uploads: Any) -> Any:
    """The seconds for an upload of this `airtime` (s), if that many other `uploads` stay active."""
    return airtime * (uploads + 1.0)
