"""Task graphs from DAX, WfFormat and DOT files."""

import gzip
import hashlib
import json
import shutil
from pathlib import Path

import gymnasium
import pytest
from pytest import approx

import vecsim
from tests.helpers import SIMPLE, cli, only_task, parked, simple, tasks_of
from vecsim import ScenarioError

# Each job's run time, inputs, outputs and parents. There are two entries and two exits.
JOBS = {
    "a": (1, ["photo"], ["x", "log"], []),
    "b": (2, ["map"], ["y"], []),
    "c": (3, ["x", "y", "model"], ["z", "route"], ["a", "b"]),
    "d": (4, ["z", "x"], ["alert"], ["c"]),
    "e": (0.5, [], [], ["c"]),
}
BYTES = {"photo": 100, "map": 200, "model": 400, "x": 10, "y": 20, "z": 40}
BYTES |= {"log": 1, "route": 2, "alert": 4}
# At 2 GHz, in cycles and bits: the work, the input, the result, and the data from others.
EXPECTED = {
    "a": (2e9, 800, 8, {}),
    "b": (4e9, 1600, 0, {}),
    "c": (6e9, 3200, 16, {"a": 80, "b": 160}),
    "d": (8e9, 0, 32, {"c": 320, "a": 80}),  # it reads a file of its grandparent
    "e": (1e9, 0, 0, {"c": 0}),
}
TWO_JOBS = (
    '<adag><job id="a" runtime="2"><uses file="f" link="output" size="1000"/></job>'
    '<job id="b" runtime="3"><uses file="f" link="input" size="1000"/></job>'
    '<child ref="b"><parent ref="a"/></child></adag>'
)


def uses(inputs, outputs):
    return [*((file, "input") for file in inputs), *((file, "output") for file in outputs)]


def dax(version):
    lines = [f'<adag xmlns="http://pegasus.isi.edu/schema/DAX" version="{version}">']
    for name, (time, inputs, outputs, _) in JOBS.items():
        profile = f'<profile namespace="pegasus" key="runtime">{time}</profile>'
        start, key = (f' runtime="{time}">', "file") if version < 3 else (f">{profile}", "name")
        lines.append(f'<job id="{name}" name="program"{start}')
        for file, link in uses(inputs, outputs):
            lines.append(f'<uses {key}="{file}" link="{link}" size="{BYTES[file]}"/>')
        lines.append("</job>")
    for name, (*_, parents) in JOBS.items():
        lines += [f'<child ref="{name}"><parent ref="{each}"/></child>' for each in parents]
    return "\n".join([*lines, "</adag>"])


def wfformat_1_4():
    tasks = [
        {
            "name": name,
            "id": f"ID{ord(name)}",
            "runtimeInSeconds": time,
            "parents": parents,
            "files": [
                {"name": file, "link": link, "sizeInBytes": BYTES[file]}
                for file, link in uses(inputs, outputs)
            ],
        }
        for name, (time, inputs, outputs, parents) in JOBS.items()
    ]
    return json.dumps({"schemaVersion": "1.4", "workflow": {"tasks": tasks}})


def wfformat_1_5():
    tasks = [
        {"name": "program", "id": name, "inputFiles": inputs, "outputFiles": outputs}
        | {"parents": [], "children": [other for other in JOBS if name in JOBS[other][3]]}
        for name, (_, inputs, outputs, _) in JOBS.items()
    ]
    files = [{"id": name, "sizeInBytes": size} for name, size in BYTES.items()]
    runs = [{"id": name, "runtimeInSeconds": JOBS[name][0]} for name in reversed(JOBS)]
    workflow = {"specification": {"tasks": tasks, "files": files}, "execution": {"tasks": runs}}
    return json.dumps({"schemaVersion": "1.5", "workflow": workflow})


def from_file(path, cpu="2 GHz", **changes):
    job = {"arrivals": {"at": [0]}, "subtasks": {"file": str(path), "cpu": cpu}}
    return simple(tasks=[job], **changes)


def written(content, name="graph"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def graph_in(content, cpu="2 GHz"):
    [graph] = (
        vecsim.Simulation(from_file(written(content), cpu), trace=False).scenario.tasks[0].graphs
    )
    return {each.name: (each.cycles, each.size, each.result, dict(each.after)) for each in graph}


@pytest.mark.parametrize(
    "content",
    [
        *(dax(2.1), dax(3.6), wfformat_1_4(), wfformat_1_5()),
        *("\ufeff" + wfformat_1_5(), gzip.compress(dax(2.1).encode())),
    ],
    ids=["dax 2", "dax 3", "1.4", "1.5", "byte-order mark", "gzip"],
)
def test_files_become_inputs_edges_and_results(content):
    assert graph_in(content) == EXPECTED


def test_a_file_name_that_many_jobs_write_means_the_parents_file():
    content = TWO_JOBS.replace(
        "</adag>",
        '<job id="c" runtime="1"><uses file="f" link="input" size="5"/></job>'
        '<child ref="c"><parent ref="b"/></child></adag>',
    ).replace('link="input" size="1000"', 'link="inout" size="7"')
    assert graph_in(content) == {
        "a": (4e9, 0, 0, {}),
        "b": (6e9, 0, 0, {"a": 8000}),
        "c": (2e9, 0, 0, {"b": 56}),
    }


def test_dot_as_daggen_writes_it():
    content = """// a comment {{{{{{
    digraph G {
      1 [size="5000", alpha="0.10"]
      1 -> 2 [size ="30"]
      1 -> 2 [size ="30"]
      2 [size="7000", alpha="0.05"]
    }"""
    assert graph_in(content, None) == {"1": (5000, 0, 0, {}), "2": (7000, 0, 0, {"1": 480})}


def test_dot_has_defaults_subgraphs_ports_and_names_that_differ_by_case():
    content = """strict digraph { size="7,7"; node [size=1]; edge [size=2]
      a; subgraph s { node [size="3e3"]; A; "b:c" }
      "a":n -> {A "b:c"} -> "node"; a -> A [size=5]; a [size=9] }"""
    assert graph_in(content, None) == {
        "a": (9, 0, 0, {}),
        "A": (3000, 0, 0, {"a": 40}),
        "b:c": (3000, 0, 0, {"a": 16}),
        "node": (1, 0, 0, {"A": 16, "b:c": 16}),
    }
    assert only_task(from_file("graph", None), "local")["outcome"] == "on_time"


def test_a_cpu_that_has_no_effect_is_named():
    with pytest.warns(UserWarning, match="tasks.0.subtasks.cpu is left out"):
        assert graph_in("digraph { a [size=5] }") == {"a": (5, 0, 0, {})}


def test_dot_has_comments_joined_strings_and_exponents():
    content = '/* a */ DiGraph "g" { // b\n# c\n"x" + "y" [size=1e3; label=<<b>z</b>>] rankdir=LR }'
    assert graph_in(content, None) == {"xy": (1000, 0, 0, {})}


def test_a_graph_may_have_thousands_of_subtasks():
    edges = "".join(f"{n // 2} -> {n};" for n in range(1, 3000))
    path = written(f"digraph {{ node [size=1e6] edge [size=0] {edges} }}")
    [task] = vecsim.run(from_file(path, None), "local").trace.tasks.to_pylist()
    assert (task["cycles"], task["outcome"]) == (3e9, "on_time")


def test_a_run_by_hand():
    # a computes for 2 s on the vehicle; 8,000 bits go up; b computes for 1.5 s on the server.
    scenario = from_file(written(TWO_JOBS), "1 GHz")
    task = only_task(scenario, lambda obs: vecsim.Decision(vecsim.EDGE, obs.tasks.subtask))
    assert (task["cycles"], task["latency"]) == approx((5e9, 2 + 8e3 / 1e7 + 1.5))


def folder_of_two():
    written(TWO_JOBS, "graphs/pair.dax")
    written("digraph { a [size=1000000000] }", "graphs/one.dot")
    written("About these graphs", "graphs/README.md")
    written(b"\0", "graphs/._pair.dax")
    return "graphs"


def test_each_task_draws_one_graph_of_a_folder_whatever_the_policy():
    scenario = from_file(folder_of_two(), "1 GHz", parked=parked(100))
    tasks = tasks_of(scenario, "local").sort_values("task")
    assert set(tasks.cycles) == {1e9, 5e9} and 30 <= (tasks.cycles == 1e9).sum() <= 70
    assert tasks.latency.tolist() == approx((tasks.cycles / 1e9).tolist())
    for policy in "heft", "greedy":
        other = tasks_of(scenario, policy).sort_values("task")
        assert other.cycles.tolist() == tasks.cycles.tolist() and other.latency.notna().all()


def test_a_stored_run_explains_its_tasks_after_the_files_have_gone():
    inline = {"name": "x", "arrivals": {"at": [0]}, "subtasks": [{"name": "own", "cycles": 1}]}
    files = {"arrivals": {"at": [0]}, "subtasks": {"file": folder_of_two(), "cpu": 1e9}}
    vecsim.run(simple(tasks=[files, inline], parked=parked(8)), "local", out="run")
    shutil.rmtree("graphs")
    trace = vecsim.load_trace("run")
    names = {1: ["own"], 1e9: ["one/a"], 5e9: ["pair/a", "pair/b"]}
    tasks = trace.tasks.to_pandas()
    assert set(tasks.cycles) == set(names)
    for task, cycles in zip(tasks.task, tasks.cycles, strict=True):
        assert [each.subtask for each in trace.explain(task).parts if each.share] == names[cycles]
    inputs = json.loads(Path("run/manifest.json").read_text())["inputs"]
    assert (
        inputs["tasks.0.subtasks.file.1"]["sha256"] == hashlib.sha256(TWO_JOBS.encode()).hexdigest()
    )


def test_a_repeat_uses_the_same_files_and_notices_a_change():
    first = vecsim.run(from_file(folder_of_two(), parked=parked(8)), "local", out="run")
    written("digraph { a [size=1] }", "graphs/new.dot")
    assert cli("run", "run", "--out", "again").exit_code == 0
    assert vecsim.load_trace("again").tasks["cycles"] == first.trace.tasks["cycles"]
    written(TWO_JOBS.replace('"3"', '"30"'), "graphs/pair.dax")
    assert "pair.dax (tasks.0.subtasks.file.1) has changed" in " ".join(
        cli("run", "run").output.split()
    )


def test_a_study_stores_the_hashes_of_its_graphs():
    vecsim.compare(from_file(folder_of_two()), ["local"], 2, out="out")
    stored = "".join(path.read_text() for path in Path("out").glob("*.json"))
    assert hashlib.sha256(TWO_JOBS.encode()).hexdigest() in stored


def test_the_path_starts_from_the_scenario_and_an_edit_is_seen():
    job = {"arrivals": {"at": [0]}, "subtasks": {"file": "g.dax", "cpu": "1 GHz"}}
    path = written(json.dumps(SIMPLE | {"tasks": [job]}), "study/scenario.yaml")
    with pytest.raises(ScenarioError, match=r"subtasks.file: there is no file .*study.g\.dax"):
        vecsim.load_scenario(path)
    for runtime, cycles in ("3", 5e9), ("30", 32e9):
        written(TWO_JOBS.replace('"3"', f'"{runtime}"'), "study/g.dax")
        assert only_task(path)["cycles"] == cycles


def test_check_says_what_was_read_and_left_out():
    written(TWO_JOBS.replace('<parent ref="a"/>', ""))
    facts = vecsim.check(from_file("graph"))["inputs"]["tasks.0.subtasks.file"]
    assert facts["read"] == {"format": "DAX", "subtasks": 2, "edges": 0}
    assert facts["left_out"] == {"files passed with no dependency (taken from the vehicle)": 1}


def test_an_environment_has_room_for_a_wide_graph():
    path = written("digraph { node [size=1]; a; b; c; d; e; f }")
    env = gymnasium.make("vecsim/Offload-v0", scenario=from_file(path, None))
    env.reset(seed=0)
    info = {}
    while "summary" not in info:
        *_, info = env.step(env.action_space.sample())
    assert env.unwrapped.result.summary["tasks"]["on_time"] == 1
    assert env.action_space.shape[0] >= 6


CIRCLE = '<child ref="a"><parent ref="b"/></child></adag>'
MISTAKES = [
    (TWO_JOBS.replace("</adag>", CIRCLE), r"has a cycle \(a -> b -> a\)"),
    ("digraph { node [size=1]; a -> a [size=0] }", r"has a cycle \(a -> a\)"),
    ('<!DOCTYPE adag [<!ENTITY t "2">]>' + TWO_JOBS, "declares XML entities"),
    (TWO_JOBS[:-3], "line 1: cut short"),
    (TWO_JOBS.replace(' runtime="3"', ""), "the runtime of job 'b' is missing"),
    (TWO_JOBS.replace('"3"', '"-3"'), "the runtime of job 'b': must be at least 0"),
    (TWO_JOBS.replace('"3"', '"nan"'), "not a plain number"),
    (TWO_JOBS.replace(' size="1000"', ""), "the size of 'f' in job 'a' is missing"),
    (TWO_JOBS.replace(' link="input"', ""), "'f' in job 'b' needs link"),
    (TWO_JOBS.replace('id="b"', 'id="a"'), "2 jobs are called 'a'"),
    (TWO_JOBS.replace('ref="a"', 'ref="z"'), "names 'z', which is not a job"),
    (TWO_JOBS.replace(' ref="a"', ""), "a <parent> has no ref"),
    ('<adag><dax id="a"/></adag>', "stands for another workflow"),
    ("<adag/>", "has 0 subtasks"),
    ("digraph { node [size=1] " + " ".join(map(str, range(100_001))) + " }", "100,001"),
    ("<net/>", "it is a SUMO map"),
    (wfformat_1_4().replace('"1.4"', '"1.3"'), "wfcommons-migrate-instance"),
    (wfformat_1_4().replace('"1.4"', '"1.5"'), "workflow.specification is missing"),
    (wfformat_1_4().replace('["c"]', '"c"'), r"tasks\[3\].parents must be a list"),
    (wfformat_1_4().replace("output", "out"), r"tasks\[0\].files\[1\]: its link"),
    (wfformat_1_5().replace('"id": "x"', '"id": "X"'), "'x' has no size"),
    (wfformat_1_5().replace('{"id": "e"', '{"id": "E"'), "'e' has no run time"),
    (wfformat_1_5()[:-1], "not valid JSON .*line 1"),
    ("digraph " + "{" * 2000 + "}" * 2000, "nests its subgraphs too deep"),
    ("digraph { a [size=1GB] }", "'1GB'|'GB'"),
    ("digraph { a [size=1,500] }", "line 1: not valid DOT at .*500"),
    ("digraph { a [size=1]", "line 1: not valid DOT"),
    (
        "digraph { {ALL} -> {ALL} }".replace("ALL", " ".join(map(str, range(1001)))),
        "1,000,000 edges",
    ),
    ("graph { a -- b }", "must hold one digraph"),
    ("digraph { a [size=1] }\nb -> a", "line 2: not valid DOT"),
    ("digraph { a [size=1]; a -> b [size=1] }", r"\(operations\) of node 'b' is missing"),
    ("digraph { node [size=1]; a -> b [weight=1] }", r"\(bytes\) of edge a -> b is missing"),
]


@pytest.mark.parametrize(("content", "message"), MISTAKES, ids=[each for _, each in MISTAKES])
def test_a_bad_file_is_refused_by_name(content, message):
    with pytest.raises(ScenarioError, match=f"graph.*{message}"):
        graph_in(content)


def test_damaged_json_is_not_taken_for_dot():
    with pytest.raises(ScenarioError, match="not valid JSON"):
        vecsim.check(from_file(written("// note\n" + wfformat_1_5(), "graph.json")))


def test_bad_settings_are_refused():
    with pytest.raises(ScenarioError, match=r"tasks\.0\.subtasks\.cpu: .* gives run times"):
        graph_in(TWO_JOBS, None)
    written("", "empty/notes.txt")
    with pytest.raises(ScenarioError, match=r"subtasks\.file: there are 0 graph files"):
        from_file("empty")
    with pytest.raises(ScenarioError, match="they have the size, cycles and result"):
        from_file("graph", job__size=1)
