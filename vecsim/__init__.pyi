from .columns import Columns as Columns
from .engine.runner import run as run
from .engine.simulation import Simulation as Simulation
from .errors import BacklogError as BacklogError, DecisionError as DecisionError, PolicyError as PolicyError, ScenarioError as ScenarioError, VecsimError as VecsimError
from .files import atomic as atomic
from .model.codes import CLOUD as CLOUD, EDGE as EDGE, LOCAL as LOCAL, OUTCOMES as OUTCOMES
from .model.cost import CostModel as CostModel
from .policy.decision import Decision as Decision
from .policy.forecast import REMOTE_TARGETS as REMOTE_TARGETS, offers as offers, upload_time as upload_time
from .policy.greedy import Greedy as Greedy, Priced as Priced
from .policy.loading import load_policy as load_policy
from .policy.observation import Observation as Observation
from .policy.protocol import Policy as Policy
from .scenario.distributions import Choice as Choice, Exponential as Exponential, LogNormal as LogNormal, Normal as Normal, Uniform as Uniform
from .scenario.links import FixedRate as FixedRate, HighwayLos as HighwayLos, LogDistance as LogDistance, Macro as Macro, UrbanLos as UrbanLos, UrbanNlos as UrbanNlos
from .scenario.loading import load_scenario as load_scenario
from .scenario.network import A3 as A3, Backhaul as Backhaul, Cellular as Cellular, Cloud as Cloud, Cover as Cover, Nearest as Nearest, Points as Points, Rsus as Rsus, Server as Server, Spacing as Spacing
from .scenario.roads import Grid as Grid, Highway as Highway, RoadFile as RoadFile
from .scenario.scenario import Scenario as Scenario
from .scenario.tasks import Arrivals as Arrivals, Cost as Cost, Power as Power, TaskClass as TaskClass
from .scenario.vehicles import Drive as Drive, Flow as Flow, Parked as Parked, Replay as Replay, Vehicles as Vehicles
from .trace.reader import Trace as Trace, load_trace as load_trace
from .trace.result import Result as Result

from .training import train as train
from .world.description import check as check
from .errors import suggest as suggest

__version__: str
