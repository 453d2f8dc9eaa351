"""Where a task had no choice, its cause names why. On its own CPU, each of these takes 4 s."""

import pytest
from hypothesis import given

import vecsim
from tests.engine.test_interference import RADIO
from tests.helpers import BACKHAUL, CELLULAR, driving, fixed, only_task, parked, simple, write_fcd
from tests.strategies import policies, scenarios, seeds
from vecsim.world import world

LATE = {"job__deadline": 3.5}
V2V = {"link": {"kind": "fixed_rate", "rate": 1e7}}
IMAGE = {"services": [{"name": "maps", "size": 1e6, "on_miss": "local"}], "job__service": "maps"}


def down(what, start=0, end=9):
    return {"outages": [{"what": what, "during": [[start, end]]}]}


@pytest.mark.parametrize(
    ("changes", "policy", "kind", "why"),
    [
        (down("rsu"), "edge", "rsu_down", "RSU 0 was down"),
        (down("rsu"), "priced", "rsu_down", "RSU 0 was down"),
        (down("rsu") | {"parked": [[500, 0]]}, "edge", "no_rsu", "the vehicle had no coverage"),
        (down("server"), "greedy", "server_down", "server 0 was down"),
        (
            {"parked": parked(2), "rsus__server__capacity": 1},
            "edge",
            "server_full",
            "server 0 was full",
        ),
        (down("cloud") | {"cloud": {}}, "cloud", "cloud_down", "the cloud link was down"),
        ({"v2v": V2V}, fixed(vecsim.V2V), "no_helper", "no such helper was in range"),
        (IMAGE | {"backhaul": BACKHAUL}, "edge", "no_service", "the server did not hold maps"),
    ],
)
def test_the_cause_names_the_obstacle(changes, policy, kind, why):
    trace = vecsim.run(simple(**LATE, **changes), policy).trace
    story = trace.explain(len(trace.tasks) - 1)
    assert (story.cause.kind, story.cause.seconds) == (kind, 4)
    assert story.cause.text == f"{why}, so it spent 4 s computing 4 Gcycles on the vehicle's CPU"


@pytest.mark.parametrize("changes", [{}, down("rsu", 0.5), down("server", 0.5), {"sites": []}])
def test_a_task_that_had_its_choice_is_long_to_compute(changes):
    assert vecsim.run(simple(**LATE, **changes), "local").trace.explain(0).cause.kind == "compute"


def test_an_outage_is_over_at_its_end():
    scenario = simple(**LATE, **down("server", 0, 1), duration=2, job__arrivals={"at": [1]})
    assert vecsim.run(scenario, "local").trace.explain(0).cause.kind == "compute"


def test_a_task_that_reached_a_server_met_no_obstacle():
    """Its first step stays on board while the server is down. The second takes 2 s there."""
    steps = [{"name": "a", "cycles": 1e9}, {"name": "b", "cycles": 4e9, "after": ["a"]}]
    job = {"name": "job", "arrivals": {"at": [0]}, "subtasks": steps, "deadline": 2}
    story = vecsim.run(simple(tasks=[job], **down("server", 0, 0.5)), "edge").trace.explain(0)
    assert (story.cause.kind, story.task["outcome"]) == ("compute", "late")


def test_a_task_that_was_held_until_it_had_coverage_is_not_said_to_lack_it():
    def policy(obs):
        return vecsim.Decision(vecsim.HOLD if obs.time < 1 else vecsim.LOCAL)

    scenario = simple(**LATE, **down("rsu", 0, 0.5), slot=0.25)
    cause = vecsim.run(scenario, policy).trace.explain(0).cause
    assert (cause.kind, cause.seconds) == ("slot", 1)


def test_a_cloud_that_is_up_is_not_said_to_be_down():
    scenario = simple(**LATE, cloud={}, parked=[[500, 0]])
    assert vecsim.run(scenario, "cloud").trace.explain(0).cause.kind == "no_rsu"


def test_a_short_wait_for_the_slot_does_not_hide_the_obstacle():
    scenario = simple(job__deadline=4.1, job__arrivals={"at": [0.5]}, parked=[[500, 0]])
    assert vecsim.run(scenario).trace.explain(0).cause.kind == "no_rsu"


def test_a_site_without_a_server_names_the_one_that_it_uses():
    sites = {"sites": [[0, 0], [900, 0]], "rsus__servers": [{"at": 0, "cores": 0}]}
    outages = [{"what": "server", "at": 1, "during": [[0, 9]]}]
    story = vecsim.run(simple(**LATE, **sites, outages=outages, backhaul=BACKHAUL)).trace.explain(0)
    assert story.cause.text.startswith("server 1 was down")


def test_an_upload_that_an_rsu_cuts_off():
    story = vecsim.run(simple(**LATE, **down("rsu", 0.5, 3)), "edge").trace.explain(0)
    assert story.cause.text == "RSU 0 was down, so it waited 2.5 s out of coverage"
    assert (story.critical_path["no_coverage"], story.critical_path["outage"]) == (2.5, 0)


def test_a_slow_upload_behind_a_blockage():
    link = {"kind": "urban_los", "blockage": {"probability": 1, "loss": 60}}
    scenario = simple(rsus__link=link, job__deadline=0.1, job__cycles=1)
    assert vecsim.run(scenario, "edge").trace.explain(0).cause.kind == "no_sight"


def test_an_outage_is_not_blamed_for_a_helper_that_drove_off():
    tracks = {"car": [(0, 0, 0), (9, 0, 0)], "van": [(0, 10, 0), (2, 10, 0)]}
    scenario = simple(vehicles__mobility=write_fcd(tracks), v2v=V2V, **down("server"))
    trace = vecsim.run(scenario, fixed(vecsim.V2V)).trace
    assert "1 outage killed 0 attempts" in vecsim.write_report(trace).read_text("utf-8")


def test_what_befell_a_task_is_not_told_of_the_next_in_its_row(monkeypatch):
    """Tasks are written in blocks, whose rows are used again."""
    monkeypatch.setattr(world, "_BLOCK_TASKS", 1)
    outages = down("server", 0, 1)["outages"] + down("rsu", 20.5, 21)["outages"]
    scenario = simple(duration=100, job__arrivals={"at": [0, 20, 40, 60, 80]}, outages=outages)
    tasks = vecsim.run(scenario, "edge").trace.tasks.to_pydict()
    assert tasks["no_room"] == [True, False, False, False, False]
    assert tasks["t_outage"] == [0, 0.5, 0, 0, 0] and tasks["t_upload"] == [0, 1, 1, 1, 1]


def test_a_handoff_is_no_outage():
    story = vecsim.run(driving(job__size="80 Mbit"), "edge").trace.explain(0)
    assert "handoff 250 ms" in repr(story) and "outage" not in repr(story)


def test_a_cancelled_part_tells_what_it_did():
    scenario = simple(job__deadline=0.39, job__on_deadline="drop")
    text = vecsim.run(scenario, "local").trace.explain(0).cause.text
    assert text == "spent 390 ms computing 390 Mcycles of its 4 Gcycles on the vehicle's CPU"


@given(scenarios(), policies, seeds)
def test_only_what_a_scenario_has_is_blamed(scenario, policy, seed):
    trace = vecsim.run(scenario, policy, seed).trace
    stories = trace.explain_all(range(min(len(trace.tasks), 12)))
    outages = {each["what"] for each in trace.table("world/outages").to_pylist()}
    possible = {f"{what}_down": what in outages for what in ("rsu", "server", "cloud")}
    possible["server_full"] = any(each.capacity for each in scenario.site_servers)
    assert all(possible.get(story.cause.kind, True) for story in stories)


def causes(scenario, policy):
    trace = vecsim.run(scenario, policy).trace
    return [story.cause.kind for story in trace.explain_all(range(len(trace.tasks)))]


def test_a_wait_is_named_by_its_place_since_that_decides_the_remedy():
    twice = simple(job__arrivals={"at": [0, 0]}, job__deadline=5)
    assert causes(twice, "local")[1] == "own_cpu"
    small = {"parked": parked(3), "job__cycles": 1e6, "job__deadline": 2.5}
    assert causes(simple(**small), "edge") == ["shared_uplink"] * 3
    assert causes(simple(cellular=CELLULAR, cloud={}, **small), "cloud") == ["shared_cellular"] * 3


@pytest.mark.parametrize(("distance", "kind"), [(110, "interference"), (5000, "shared_uplink")])
def test_a_crowd_that_interference_made_is_blamed_on_it(distance, kind):
    # Alone, each cell has a load of 0.4 at an SNR of 1,200. The other cell's vehicles, if near, are
    # almost as loud as its own. If they are far, the load is raised until it makes a crowd too.
    scenario = simple(
        duration=20,
        slot=0.05,
        sites=[[0, 0], [distance, 0]],
        parked=[[50, 0]] * 4 + [[distance - 50, 0]] * 4,
        rsus__link=RADIO | {"gain": 3e6},
        rsus__interference={"reuse": 1},
        tasks=[{"arrivals": {"poisson": 2 if distance < 1000 else 5.5}, "size": 5e5, "cycles": 0}],
        job__deadline=1,
    )
    trace = vecsim.run(scenario, "edge").trace
    late = trace.select(outcome="late")["task"].to_pylist()[-40:]
    assert {story.cause.kind for story in trace.explain_all(late)} == {kind}


def test_a_task_that_is_lost_before_its_decision_keeps_the_rsu_that_served_it():
    mobility = write_fcd({"car": [(0, 0, 0), (0.5, 0, 0)], "bus": [(1, 0, 0), (9, 0, 0)]})
    task = only_task(simple(vehicles__mobility=mobility, job__arrivals={"at": [0.25]}, duration=2))
    assert (task["outcome"], task["decided"], task["rsu"]) == ("left", None, 0)
