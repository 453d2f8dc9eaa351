from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

import vecsim
from tests import strategies
from tests.helpers import ROOT, simple
from vecsim.scenario.overrides import parse_settings

MINIMAL = """\
vehicles:
  mobility: {kind: drive, count: 3}
tasks:
  - name: job
    arrivals: {poisson: 1/s}
    size: 1 Mbit
    cycles: 1e9
"""


def load(text, *settings, encoding="utf-8"):
    Path("mine.yaml").write_bytes(text.encode(encoding))
    return vecsim.load_scenario("mine.yaml", parse_settings(settings))


def test_only_vehicles_and_tasks_are_required():
    scenario = load(MINIMAL)
    assert (scenario.name, scenario.cloud, scenario.cellular) == ("mine", None, None)
    assert scenario.tasks[0].cycles == 1e9
    assert vecsim.run(scenario).summary["tasks"]["generated"] > 100  # 3 vehicles, 60 s


def test_python_objects_equal_the_file():
    built = vecsim.Scenario(
        name="mine",
        vehicles=vecsim.Vehicles(mobility=vecsim.Drive(count=3)),
        tasks=[
            vecsim.TaskClass(
                name="job",
                arrivals=vecsim.Arrivals(poisson=1),
                size=vecsim.Uniform("1 Mbit", 2e6),
                cycles=1e9,
            )
        ],
    )
    assert built == load(MINIMAL, "tasks.job.size={uniform: [1e6, 2 Mbit]}")
    with pytest.raises(ValidationError, match="frozen"):
        built.slot = 1


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (MINIMAL.replace("\n", "\r\n"), "utf-8-sig"),
        (MINIMAL, "utf-16"),
        ("# é\n---\n" + MINIMAL.replace("\n", "  \n\n"), "utf-8"),
        (MINIMAL.replace("vehicles", "Vehicles").replace("drive", "DRIVE"), "utf-8"),
        (MINIMAL.replace("kind: drive, ", "").replace("1 Mbit", '"1,0 mbit"'), "utf-8"),
    ],
)
def test_files_as_people_save_them(text, encoding):
    assert load(text, encoding=encoding) == load(MINIMAL)


def test_an_accent_gives_the_same_tasks_however_it_is_encoded():
    whole, parted = (vecsim.run(load(MINIMAL.replace("job", e))) for e in ("\xe9", "e\u0301"))
    assert whole.trace.tasks["created"] == parted.trace.tasks["created"]


def test_yaml_does_not_guess_types():
    scenario = load(MINIMAL.replace("job", "no").replace("count: 3", "count: 010"))
    assert (scenario.tasks[0].name, scenario.vehicles.mobility.count) == ("no", 10)


def test_anchors_and_merges():
    text = MINIMAL.replace("  - name", "  - &job\n    name") + "  - {<<: *job, name: big, size: 9}"
    first, second = load(text).tasks
    assert (second.cycles, second.size, first.size) == (1e9, 9, 1e6)


BOMB = "a0: &a0 [x, x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(30)
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MINIMAL + "cloud:\n  latncy: 3 ms", r"line 9: cloud.latncy: unknown key.*'latency'"),
        (MINIMAL + "slot: 1\nslot: 2", r"line 9: duplicate key 'slot' \(first on line 8\)"),
        (MINIMAL.replace("1 Mbit", "5 mb"), r"line 6: tasks.0.size: .*Mbit or MB"),
        (MINIMAL.replace("1 Mbit", "-1 Mbit"), "line 6: .*at least 0"),
        (MINIMAL.replace("1e9", ".nan"), "line 7: .*not a number of cycles"),
        (MINIMAL.replace("drive", "drve"), r"line 2: vehicles.mobility.kind: .*'drive'"),
        (MINIMAL.replace("count: 3", "count: 2.5"), "not a whole number"),
        (MINIMAL.replace("    size: 1 Mbit\n", ""), "line 4: tasks.0.size: this key is required"),
        (MINIMAL.replace("1 Mbit", "{uniform: [3, 1]}"), "3 is above 1"),
        (MINIMAL.replace("1 Mbit", "{choice: [1,5 Mbit]}"), "ambiguous; use a decimal point"),
        (MINIMAL.replace("1 Mbit", "{gamma: 1}"), "unknown distribution"),
        (MINIMAL.replace("1/s}", "1/s, periodic: 1}"), "exactly one"),
        (MINIMAL.replace("1/s}", "1/s"), "line 6: not valid YAML"),
        (MINIMAL.replace("  mobility", "\tmobility"), "spaces, not tabs"),
        (MINIMAL + "cloud: {via: cellular}", "cloud.via: there is no cellular"),
        (MINIMAL + "road: {path: gone.net.xml}", "line 8: road.path: there is no file"),
        (MINIMAL + "slot: 0", "above 0"),
        (MINIMAL + "slot: !!python/object/apply:os.getcwd []", "tags"),
        (MINIMAL + "---\n" + MINIMAL, "second document"),
        ("", "not a scenario"),
        ("a: " + "[" * 500 + "]" * 500, "nested"),
        ("\0\1", "not UTF-8"),
        (BOMB, "aliases expand"),
    ],
)
def test_bad_files_name_the_place_and_the_remedy(text, message):
    with pytest.raises(
        vecsim.ScenarioError, match="mine.yaml.*" + message.replace("line", ".*line")
    ):
        load(text)


def test_overrides():
    scenario = load(
        MINIMAL + "rsus: {handoff: a3}",
        "tasks[0].arrivals.periodic=2 s",
        "rsus.handoff.hysteresis=6 dB",
        "rsus.link.bandwidth=5MHz",
        "cloud.latency=7 ms",
    )
    assert scenario.tasks[0].arrivals == vecsim.Arrivals(periodic=2)
    assert scenario.rsus.handoff == vecsim.A3(hysteresis=6)
    assert scenario.rsus.link == vecsim.HighwayLos(bandwidth=5e6)
    assert vecsim.load_scenario(scenario, {"cloud": None}).cloud is None


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("rsus.server.core=2", r"overrides\['rsus.server.core'\]: .*did you mean 'cores'"),
        ("tasks.jb.size=2", "no item 'jb'; did you mean 'job'"),
        ("slot", "key=value"),
        ("slot.x=3", r"overrides\['slot.x'\]: slot"),
    ],
)
def test_bad_overrides(setting, message):
    with pytest.raises(vecsim.ScenarioError, match=message):
        load(MINIMAL, setting)


def test_jobs_past_the_limits_are_refused():
    with pytest.raises(vecsim.ScenarioError, match="tasks, and the limit"):
        vecsim.check(simple(duration=1e6, job__arrivals={"poisson": 1e5}))


@given(strategies.scenarios())
def test_plain_data_gives_the_same_scenario_back(scenario):
    assert vecsim.load_scenario(scenario.to_dict()) == scenario


@given(st.data())
def test_damaged_files_give_a_scenario_or_our_own_error(data):
    text = (ROOT / "scenarios/city.yaml").read_text()
    start = data.draw(st.integers(0, len(text)))
    patch, removed = (
        data.draw(st.text("[]{}:,-&*#\n 1x", max_size=3)),
        data.draw(st.integers(0, 40)),
    )
    try:
        assert load(text[:start] + patch + text[start + removed :]).tasks
    except vecsim.ScenarioError as error:
        assert "mine.yaml" in str(error)
