"""Prices for each link and server that follow how busy it is, now and lately."""

import numpy as np

import vecsim

# Each is a price unit for each second of airtime or of a core, times the measure in its comment.
FIRST_RATES = {
    "usual_uploads": 0.5,  # the recent mean count on an RSU's link
    "upload_backlog": 0.5,  # on that link now, in typical tasks' local times
    "usual_cellular_uploads": 1.5,
    "cellular_backlog": 2.0,
    "usual_backlog": 0.2,  # the recent mean over all servers, in typical tasks' times on a core
    "all_backlog": 0.05,  # the same, now
    "inbound": 0.05,  # of the server itself
}
_MEMORY = 5.0  # s


class TollKeeper:
    """For one run. A link that is usually busy is dear even while it is free, since what a task
    puts on it will still be there for the next ones. On an idle system every toll is 0."""

    def __init__(self, rates: list[float]) -> None:
        self._rates = rates
        self._uploads, self._backlog = np.zeros(0), 0.0
        self._seen, self._time = 0, 0.0

    def tolls(self, obs: vecsim.Observation) -> vecsim.Tolls:
        """Take in a boundary's loads, and give its tolls."""
        servers, cloud, typical = obs.servers, obs.cloud, obs.typical
        uploads = np.concatenate([servers.uploads, cloud.uploads])
        per_second = servers.cpu / (typical.cycles + 1)
        backlog = float(servers.backlog @ per_second) / (len(servers) or 1)
        self._seen += 1
        weight = min(max((obs.time - self._time) / _MEMORY, 1 / self._seen), 1.0)
        self._uploads = (
            uploads if weight == 1 else self._uploads + weight * (uploads - self._uploads)
        )
        self._backlog, self._time = self._backlog + weight * (backlog - self._backlog), obs.time
        usual, now, usual_cellular, cellular, usual_work, work, inbound = self._rates
        count, per_local_time = len(servers), typical.cpu / (typical.cycles + 1)
        links = usual * self._uploads[:count] + now * per_local_time * servers.upload_backlog
        far = (
            usual_cellular * self._uploads[count:]
            + cellular * per_local_time * cloud.upload_backlog
        )
        own = inbound * servers.inbound / np.maximum(servers.cores, 1) * per_second
        shared = usual_work * self._backlog + work * backlog
        return vecsim.Tolls(links.tolist() + far.tolist(), (own + shared).tolist())
