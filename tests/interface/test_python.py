"""Notebooks, and wrong arguments."""

import ast
import re

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient

import vecsim
from tests.helpers import ROOT, SIMPLE, cli, simple


def test_plots_show_in_a_fresh_kernel(monkeypatch):
    monkeypatch.delenv("MPLBACKEND")
    sources = [
        f"import vecsim; result = vecsim.run({SIMPLE}); vecsim.plot(result);",
        "vecsim.plot(result, 'map');",
        "from matplotlib import pyplot; pyplot.plot([1, 2]);",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    NotebookClient(notebook, timeout=120).execute()
    shown = [sum("image/png" in o.get("data", ()) for o in cell.outputs) for cell in notebook.cells]
    assert shown == [1, 1, 1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: vecsim.run(SIMPLE, seed="7"), "run(): `seed` must be a whole number, but is '7'."),
        (lambda: vecsim.run(SIMPLE, sed=1), "did you mean 'seed'?"),
        (lambda: vecsim.run(), "missing a required argument: 'scenario'"),
        (lambda: vecsim.run(SIMPLE, trace="no"), "`trace` must be True or False"),
        (lambda: vecsim.run(SIMPLE, policy_settings={"x": 1}), "`policy_settings`"),
        (lambda: vecsim.load_scenario(SIMPLE, ["slot=1"]), "`overrides` must be a dict"),
        (lambda: vecsim.load_scenario(SIMPLE, {"slto": 1}), "overrides['slto']"),
        (lambda: vecsim.plot(vecsim.run(SIMPLE), ax=1), "`ax` must be"),
        (lambda: vecsim.plot(simple()), "`run` must be a Trace, a Result, text or a path"),
        (lambda: vecsim.run(SIMPLE).trace.explain(0.5), "`task` must be a whole number"),
        (lambda: vecsim.run(SIMPLE).trace.select(limit=-1), "`limit`"),
        (lambda: vecsim.compare(SIMPLE, seeds=[1.5]), "`seeds`"),
        (lambda: vecsim.compare(SIMPLE, jobs=0), "`jobs`"),
        (lambda: vecsim.TaskEnv(SIMPLE, observe=len), "`observe` must be a pair of a function"),
        (lambda: vecsim.Priced(link_price="high"), "`link_price` must be a number"),
        (lambda: vecsim.Rsus(server={"cores": -1}), "Rsus(): server.cores: must be from"),
        (lambda: [vecsim.run(SIMPLE, out="run") for _ in "ab"], "add `force=True`"),
    ],
)
def test_a_wrong_argument_is_named(call, message):
    with pytest.raises(vecsim.VecsimError, match=re.escape(message)):
        call()


def test_numpys_values_are_right_arguments():
    trace = vecsim.run(SIMPLE, seed=np.int64(1), force=np.True_).trace
    assert len(trace.select(vehicle=np.arange(2), until=np.float32(1))) == 1
    assert len(trace.explain_all(np.arange(1))) == 1


def test_the_command_line_names_its_own_options():
    assert "with --set slto:" in cli("run", "highway", "--set", "slto=1").stderr


def test_no_message_outside_the_command_line_names_one_of_its_options():
    options = re.compile(r"(?<!\w)--(set|out|force|fresh|jobs|vary|device|policy|agent)")
    for path in *(ROOT / "vecsim").rglob("*.py"), *(ROOT / "agents").rglob("*.py"):
        if "cli" not in path.relative_to(ROOT).parts:
            tree = ast.parse(path.read_text("utf-8"))
            for node in (each for each in ast.walk(tree) if isinstance(each, ast.Raise)):
                assert not options.search(ast.unparse(node)), f"{path}:{node.lineno}"
