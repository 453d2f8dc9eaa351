"""Services: a server runs a part only once it holds the part's service."""

from typing import Any

import numpy as np

from vecsim.columns import Array, Table
from vecsim.engine.feature import Feature
from vecsim.engine.system import System
from vecsim.features.services.cache import Cache
from vecsim.features.services.catalogue import Catalogue
from vecsim.features.services.control import Action, Control
from vecsim.features.services.copies import Carrier
from vecsim.features.services.forecast import add_holders, add_waits, send_to_hosts
from vecsim.features.services.hosts import Hosts
from vecsim.features.services.requests import Requests
from vecsim.policy import service_tables as tables
from vecsim.policy.observation import Observation
from vecsim.policy.reach import ALL_UP_TO
from vecsim.world.coverage.wire_routes import CORE


class Services(Feature):
    """Its tables are `obs.placements`, `obs.services` and `obs.caches`."""

    table_name = "placements"
    forecast = staticmethod(add_waits)

    def __init__(self, sim: Any) -> None:
        super().__init__(sim)
        self._system: System = sim.system
        system, world = self._system, self._system.world
        self._catalogue = catalogue = Catalogue(world, sim.seed)
        self._carrier = carrier = Carrier(system, catalogue)
        sizes = catalogue.table.size.tolist()
        self._caches = [
            Cache(server, spec, sizes, carrier, world.backhaul.hop)
            for server, spec in enumerate(world.equipment.server_specs)
        ]
        hosts = Hosts(world, catalogue, carrier)
        self._requests = requests = Requests(system, catalogue, self._caches, hosts, carrier)
        self._control = Control(catalogue, self._caches, hosts, system.network.vehicles)

        # The core calls the compiled methods directly, and only those that the scenario needs.
        hooks, per_vehicle = system.hooks, catalogue.table.per_vehicle.any()
        hooks.part_created.append(requests.part_created)
        hooks.part_arrived.append(requests.part_arrived)
        system.lifecycle.on_server_done.append(requests.server_done)
        hooks.observe |= {"services": self._observe_services, "caches": self._observe_caches}
        always_fits = all(each.evicts and each.storage >= max(sizes) for each in self._caches)
        if per_vehicle or not (always_fits and catalogue.table.fetches.all()):
            hooks.assign.append(requests.assign)
        if len(self._caches) > ALL_UP_TO:
            hooks.forecast.insert(0, add_holders)
        if per_vehicle:
            hooks.vehicle_changed.append(hosts.vehicle_changed)
            hooks.vehicle_left.append(hosts.vehicle_left)
            hooks.forecast.insert(0, send_to_hosts)  # before any feature adds its terms to those

    def control_space(self) -> Any:
        return self._control.space()

    @staticmethod
    def control_state(obs: Observation, table: Any) -> Array:
        """For each server and shared service: 1 if it is ready, and 0.5 if it is coming. Then each
        shared service's popularity over the greatest. Then, for each RSU, asinh of its vehicles,
        and of their own copies that are elsewhere."""
        count, services = len(obs.servers), obs.services
        held, shared = np.zeros((count, len(services))), table.take(table.vehicle < 0)
        held[shared.server, shared.service] = np.where(shared.ready_in > 0, 0.5, 1.0)
        popularity = services.popularity[~services.per_vehicle]
        away = table.rsu[(table.rsu >= 0) & (table.rsu != table.server)]
        at_rsus = [
            np.bincount(rsu + 1, minlength=count + 1)[1:] for rsu in (obs.vehicles.rsu, away)
        ]
        popularity = popularity / (popularity.max(initial=0) or 1)
        return np.concatenate(
            [held[:, ~services.per_vehicle].ravel(), popularity, *np.arcsinh(at_rsus)]
        )

    def check_control(self, action: Any) -> Action:
        return self._control.check(action)

    def control(self, action: Action) -> None:
        self._control.apply(action, self.sim.now)
        self._carrier.deliver_instantly(None, self.sim.now)

    def observe(self, tasks: Table, now: float) -> tables.Placements:
        return self._requests.placements(now)

    def amend(self, name: str, table: Table, now: float) -> dict[str, Array] | None:
        return {"service": self._catalogue.needed_by(table)} if name == "tasks" else None

    def figures(self) -> dict[str, float | None]:
        hits, counts = self._requests.hits, self._carrier.counts
        requests = hits + self._requests.misses
        return {
            "hit_rate": hits / requests if requests else None,
            "fetches": counts["fetch"],
            "evictions": counts["evict"],
            "migrations": counts["moved"],
        }

    def _observe_services(self, tasks: Table, now: float) -> tables.Services:
        return self._catalogue.table

    def _observe_caches(self, tasks: Table, now: float) -> tables.Caches:
        caches, wires = self._caches, self._system.lifecycle.wires
        others = np.array([wires.transfers(CORE, each.server) for each in caches])
        return tables.Caches(
            storage=np.array([each.storage for each in caches]),
            free=np.array([each.free for each in caches]),
            spare=np.array([each.spare() for each in caches]),
            evicts=np.array([each.evicts for each in caches], bool),
            fetch_rate=self._system.world.backhaul.hop.rate / (others + 1),
        )
