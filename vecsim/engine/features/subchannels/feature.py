"""The table from which a policy chooses a `Decision.channel`."""

import numpy as np

from vecsim.columns import Table
from vecsim.engine.feature import Feature
from vecsim.engine.radio.subchannels import DividedLink
from vecsim.policy import tables


class Subchannels(Feature):
    """Its table is `obs.features["subchannels"]`."""

    def observe(self, tasks: Table, now: float) -> tables.Subchannels:
        network = self.sim.system.network
        rows = [
            (point.node, channel, *load)
            for point in (*network.access_points, network.cellular)
            if point is not None and isinstance(point.uplink, DividedLink)
            for channel, load in enumerate(point.uplink.loads(now))
        ]
        rsu, channel, uploads, backlog, noise = np.array(rows, float).reshape(-1, 5).T
        return tables.Subchannels(
            rsu=np.maximum(rsu, -1).astype(np.int64),
            channel=channel.astype(np.int64),
            uploads=uploads,
            upload_backlog=backlog,
            interference=noise - 1.0,
        )
