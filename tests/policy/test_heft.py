"""The order in which `heft` places subtasks, and what it expects of a crowded link."""

import pytest

import vecsim
from tests.helpers import BACKHAUL, parked, simple
from vecsim import CLOUD, LOCAL

SERVER = 0


def first_targets(scenario, policy=None):
    policy = policy or vecsim.load_policy("heft")
    return list(policy.decide(vecsim.Simulation(scenario, trace=False).observe()).target)


def graph(name, *later):
    """A first subtask of 1 Gcycle, called `name`, and those after it."""
    subtasks = [{"name": name, "cycles": 1e9}, *later]
    return {"name": name, "arrivals": {"at": [0]}, "subtasks": subtasks}


def rivals(*after_b, **changes):
    """The server has room for one of a and b, and it is the best place for both. After a come
    2 Gcycles, and no data."""
    tasks = [graph("a", {"name": "a2", "cycles": 2e9, "after": "a"}), graph("b", *after_b)]
    return simple(tasks=tasks, rsus__server__capacity=1, **changes)


def test_the_longer_task_is_placed_first():
    # The 6 Gcycles take the one core, for 3 s. The 4 Gcycles would then end there at 5 s, and
    # end on the vehicle at 4 s. The other way round, both would go to the server.
    tasks = [
        {"name": name, "arrivals": {"at": [0]}, "size": 1e7, "cycles": cycles}
        for name, cycles in (("short", 4e9), ("long", 6e9))
    ]
    assert first_targets(simple(tasks=tasks, rsus__server__cores=1)) == [LOCAL, SERVER]


@pytest.mark.parametrize(
    ("data", "targets"),
    [
        (7.4e6, [SERVER, LOCAL]),
        (7.6e6, [LOCAL, SERVER]),
        ({"uniform": [0, 14.8e6]}, [SERVER, LOCAL]),
        ({"uniform": [0, 15.2e6]}, [LOCAL, SERVER]),
    ],
)
def test_the_rank_counts_the_data_between_subtasks(data, targets):
    # A Gcycle takes (1 + 0.5) / 2 = 0.75 s on average, and a Mbit 0.1 s. So 1.5 s follow a, and
    # 0.75 s and the data follow b: the ranks are equal at 7.5 Mbit.
    assert first_targets(rivals({"name": "b2", "cycles": 1e9, "after": {"b": data}})) == targets


@pytest.mark.parametrize(("data", "targets"), [(6e6, [SERVER, LOCAL]), (7e6, [LOCAL, SERVER])])
def test_the_rank_follows_the_path_that_is_longest_in_time(data, targets):
    # Against 1.5 s after a. Through `heavy`, 1.8 x 0.75 = 1.35 s follow b. Through `light` and
    # `last`, 0.1 + 0.375 + 0.375 s and the data do: 1.45 s or 1.55 s.
    scenario = rivals(
        {"name": "last", "cycles": 5e8, "after": {"light": data}},
        {"name": "heavy", "cycles": 1.8e9, "after": "b"},
        {"name": "light", "cycles": 5e8, "after": {"b": 1e6}},
    )
    assert first_targets(scenario) == targets


@pytest.mark.parametrize(
    ("result", "targets"), [(5.1e6, [SERVER, CLOUD]), (5.2e6, [CLOUD, SERVER])]
)
def test_the_rank_averages_over_all_places_and_counts_the_result(result, targets):
    # A Gcycle takes (1 + 0.5 + 0.25) / 3 s. Between vehicle and server, vehicle and cloud, and
    # server and cloud, the latency is (0 + 0.31 + 0.31) / 3 s and a Mbit takes (0.1 + 0.11 + 0.01)
    # / 3 s. So b's result outweighs a's further Gcycle from (1.75 - 0.62) / 0.22 = 5.14 Mbit on.
    scenario = rivals(
        {"name": "b2", "cycles": 1e9, "after": "b", "result": result},
        cloud={"cpu": 4e9, "latency": 0.3},
        backhaul=BACKHAUL,
    )
    assert first_targets(scenario) == targets


def test_one_policy_object_serves_different_graphs():
    policy = vecsim.load_policy("heft")
    for cycles, targets in (1e9, [SERVER, LOCAL]), (3e9, [LOCAL, SERVER]):
        scenario = rivals({"name": "b2", "cycles": cycles, "after": "b"})
        assert first_targets(scenario, policy) == targets


# The SNR is 3 over the whole band, which gives 2 Mbit/s. Half the band gives 0.5 log2(7) Mbit/s.
RADIO = {
    **{"kind": "log_distance", "bandwidth": 1e6, "power": 1, "gain": 300, "noise_density": 1e-6},
    **{"station_height": 0, "vehicle_height": 0},
}


@pytest.mark.parametrize(
    ("sharing", "offloaded"), [({}, 1), ({"split": "per_slot"}, 2), ({"shared": False}, 3)]
)
def test_uploads_hold_one_another_up_as_their_link_says(sharing, offloaded):
    # Offloading pays if the upload takes under 2 s. Alone it takes 1.3 s; as one of two it takes
    # 2.6 s by airtime, and 1.85 s on half the band; on a third of the band, 2.35 s.
    crowd = {"parked": parked(3), "job__size": 2.6e6, "rsus__server__cores": 3}
    targets = first_targets(simple(**crowd, rsus__link=RADIO | sharing))
    assert targets == [SERVER] * offloaded + [LOCAL] * (3 - offloaded)


@pytest.mark.parametrize(("shared", "second"), [(True, LOCAL), (False, CLOUD)])
def test_the_cellular_link_has_its_own_way_of_sharing(shared, second):
    # Out of coverage: 2 s up and 1 s in the cloud, or 4 s up if the link is shared; 4 s on board.
    scenario = simple(
        parked=[[500, 0]] * 2,
        cellular={"link": {"kind": "fixed_rate", "rate": 5e6, "shared": shared}},
        cloud={"cpu": 4e9, "latency": 0},
    )
    assert first_targets(scenario) == [CLOUD, second]
