"""Whether a crowd on an uplink comes from interference, which makes every upload there longer."""

from collections.abc import Iterable

import numpy as np

from vecsim.columns import Array, Columns

NEEDED = "uplink", "upload_airtime", "interfered"  # the columns of `parts`


class UplinkLoads:
    """What each of so many `sites` carried in a run of this `duration` (s), from pieces of its
    `parts`. With no pieces, there was no interference."""

    def __init__(self, sites: int, duration: float, parts: Iterable[Columns]) -> None:
        airtime, lost = np.zeros((2, sites + 1))  # the last stands for no site
        for piece in parts:
            at_site = piece.take(piece.uplink >= 0)
            airtime += np.bincount(at_site.uplink, at_site.upload_airtime, sites + 1)
            lost += np.bincount(at_site.uplink, at_site.interfered, sites + 1)
        self._clean_share = 1 - lost / np.maximum(airtime, 1e-300)
        self._clean_load = (airtime - lost) / duration

    def is_jammed(self, site: Array, airtime: Array, shared: Array) -> Array:
        """For uploads with this `airtime` (s), which lost `shared` seconds to a crowd: whether most
        of that loss would go with the interference.

        Under processor sharing at the load rho, an upload waits rho / (1 - rho) times its airtime.
        So its wait gives the load that it met, and the load without interference gives the wait
        that would be left.
        """
        clean = self._clean_share[site]
        met = shared / np.maximum(airtime + shared, 1e-300)
        load = np.maximum(met * clean, self._clean_load[site])
        return (clean < 1) & (airtime * clean * load < shared / 2 * (1 - load))
