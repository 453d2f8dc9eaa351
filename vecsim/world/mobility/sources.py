"""Which source of movement a scenario asks for, and samples of its driving."""

from vecsim.columns import Columns
from vecsim.scenario.custom import Custom
from vecsim.scenario.vehicles import Drive, Flow, Vehicles
from vecsim.world.mobility.drivers import FixedFleet, FlowingFleet
from vecsim.world.mobility.motion import MobilitySource, Window, sample_legs
from vecsim.world.mobility.script import Script
from vecsim.world.mobility.vehicle_types import VehicleTypes
from vecsim.world.randomness import Stream
from vecsim.world.roads.road import Road

_SAMPLES = 20_000
_VEHICLE_SECONDS = 100_000  # of generated traffic, which starts in its steady state


def make_mobility(
    vehicles: Vehicles, road: Road | None, script: Script | None, duration: float, seed: int
) -> tuple[MobilitySource, float]:
    """The source, and how many vehicles it has on the map on average."""
    spec = vehicles.mobility
    if isinstance(spec, Drive) and road:
        return FixedFleet(spec, road, VehicleTypes(vehicles, seed), seed), spec.count
    if isinstance(spec, Flow) and road:
        flow = FlowingFleet(spec, road, VehicleTypes(vehicles, seed), seed)
        return flow, flow.mean_count
    if isinstance(spec, Custom):
        source = spec.build("mobility", Stream(seed, "mobility").generator())
        return source, source.mean_count
    assert script is not None
    return script, script.mean_count(duration)


def sample_driving(source: MobilitySource, mean_count: float, duration: float) -> Columns:
    """Places of vehicles, each of which stands for an equal time. This uses the source up."""
    if not isinstance(source, Script):
        duration = min(duration, _VEHICLE_SECONDS / max(mean_count, 10))
    return sample_legs(source.legs(Window(0.0, duration)), duration, _SAMPLES)
