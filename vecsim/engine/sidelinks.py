"""The links to helpers, and their breaking."""

import math

from vecsim.engine.clock import Clock, Phase, Process
from vecsim.engine.link import Link, Medium
from vecsim.engine.part import Part, Step
from vecsim.engine.split_link import open_link
from vecsim.model.codes import SIDELINK
from vecsim.model.tolerance import INSTANT
from vecsim.world.propagation.helpers import Helpers


class Sidelinks:
    """Each helper has a link to it and one from it. Range is judged on the refresh grid."""

    on_break: Step

    def __init__(
        self, clock: Clock, helpers: Helpers, refresh: float, uploaded: Step, downloaded: Step
    ) -> None:
        self.clock, self.helpers, self.refresh = clock, helpers, refresh
        self._on_sent = {True: uploaded, False: downloaded}
        self._links: dict[tuple[int, bool], Link] = {}
        self._guests: dict[int, list[Part]] = {}  # by helper; and some that have ended
        self._watching = False

    def host(self, part: Part, helper: int, now: float) -> None:
        part.noted().helper = helper
        self._guests.setdefault(helper, []).append(part)
        if not self._watching:
            self._watching = True
            self.clock.process(self._watch(math.floor((now + 2 * INSTANT) / self.refresh)))

    def send(self, part: Part, upward: bool, now: float, rate: float = 0.0) -> int:
        helper, spec = int(part.notes.helper), self.helpers.spec.link
        if not (link := self._links.get((helper, upward))):
            refresh = self.refresh if self.helpers.channel.varies else math.inf
            signal, curve = self.helpers.signal, self.helpers.channel.curve
            uplink = spec if upward else None
            medium = Medium(SIDELINK, signal, curve, helper, spec.shared, refresh, uplink)
            link = self._links[helper, upward] = open_link(
                self.clock, medium, self._on_sent[upward]
            )
        link.send(part, now, rate)
        return SIDELINK

    def uploads_to(self, helper: int) -> int:
        link = self._links.get((helper, True))
        return link.count if link else 0

    def depart(self, helper: int, now: float) -> None:
        # The latest first, so that none of them starts on a core just freed.
        for part in reversed(self._guests.pop(helper, [])):
            if part.station is not None:
                self.on_break(part, now)
        for upward in True, False:
            self._links.pop((helper, upward), None)

    def _watch(self, tick: int) -> Process:
        while self._guests:
            tick += 1
            yield self.clock.at(now := tick * self.refresh, Phase.WORLD)
            for helper, guests in list(self._guests.items()):
                for part in guests:
                    if part.station is not None and not self.helpers.in_range(
                        helper, part.vehicle.id, now
                    ):
                        self.on_break(part, now)
                guests[:] = [part for part in guests if part.station is not None]
                if not guests:
                    del self._guests[helper]
        self._watching = False
