"""The two usual remote candidates of every task, as arrays for learners."""

from typing import Any

from vecsim.model.codes import CLOUD, EDGE
from vecsim.policy.observation import Observation
from vecsim.policy.tables import Candidates

REMOTE_TARGETS = (EDGE, CLOUD)


def offers(obs: Observation) -> Candidates:
    """The first rows of `obs.candidates`: each task at its serving RSU, then each in the cloud."""
    return obs.forecast.table().take(slice(2 * len(obs.tasks)))


def upload_time(airtime: Any, uploads: Any) -> Any:
    """The seconds for an upload of this `airtime` (s), if that many other `uploads` stay active."""
    return airtime * (uploads + 1.0)
