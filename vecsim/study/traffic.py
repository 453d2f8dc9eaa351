"""Running SUMO for all of a study before its workers start, so that they need no SUMO."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from vecsim.formats.opening import detected_format
from vecsim.progress import progress_bar
from vecsim.scenario.roads import RoadFile
from vecsim.scenario.vehicles import Sumo
from vecsim.study.jobs import episode_seed
from vecsim.study.plan import Plan
from vecsim.world.randomness import TRAINING_TRAFFICS
from vecsim.world.siting import road_of


def prepare_traffic(plan: Plan, jobs: int | None) -> set[Path]:
    """Fill the cache on `jobs` cores, and return the files there that the study's runs read."""
    files, wanted = set[Path](), dict[Path, Any]()
    seeds: dict[int, set[int]] = {}  # by point; 0 stands for all where sites go by demand
    for cell in plan.cells:
        own = (episode_seed(cell.seed, each) for each in range(plan.study.episodes))
        seeds.setdefault(cell.point, {0}).update(own, TRAINING_TRAFFICS if cell.training else ())
    for point, of_point in seeds.items():
        scenario = plan.points[point].scenario
        by_sumo, spec = isinstance(scenario.vehicles.mobility, Sumo), scenario.road
        converted = isinstance(spec, RoadFile) and detected_format(spec.path) == "<OpenDRIVE>"
        if (by_sumo or converted) and (road := road_of(scenario)):
            from vecsim.world.sumo.traffic import needs

            files |= {road.sumo_net} if converted and road.sumo_net else set()
            for seed in sorted(of_point) if by_sumo else ():
                request, read = needs(scenario, road, seed)
                files |= set(read)
                if request.entry not in wanted or request.end > wanted[request.entry].end:
                    wanted[request.entry] = request
    if wanted:
        from vecsim.world.sumo.simulation import ensure

        with (
            ThreadPoolExecutor(jobs or os.cpu_count()) as pool,
            progress_bar("SUMO", len(wanted)) as advance,
        ):
            try:
                for done, _ in enumerate(pool.map(ensure, wanted.values()), 1):
                    if advance:
                        advance(done)
            finally:
                pool.shutdown(cancel_futures=True)
    return files
