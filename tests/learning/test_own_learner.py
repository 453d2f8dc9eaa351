"""A torch learner of the user's: trained, run and swept, and never run by its checkpoint."""

import json
import re
from pathlib import Path

import pytest
import torch

import vecsim
from tests.helpers import ROOT, cli, simple

MINE = """
import torch

class Mine(torch.nn.Module):
    \"\"\"It tries each choice in turn, and keeps the one that paid best.\"\"\"

    env_options = {"action": "discrete"}

    def __init__(self, observation_space, action_space, stride=1):
        super().__init__()
        self.stride = stride
        self.register_buffer("rewards", torch.full((int(action_space.n),), -99.0))

    def act(self, state, masks):
        return int(self.rewards.masked_fill(~torch.tensor(masks), -999).argmax())

    def learn(self, env):
        for choice in range(0, len(self.rewards), self.stride):
            env.reset()
            self.rewards[choice] = env.step(choice)[1]
"""
BRIEF = {"episodes": 1, "evaluation_episodes": 1}
OPTIONS = [f"--agent-set={key}={value}" for key, value in BRIEF.items()]
BEST = 0.5 * 1.8 + 0.5 * (0.6 * 1.6 + 0.3 * 0.6 + 0.5 * 1.2)  # of the tenths, a share of 0.6


@pytest.fixture(autouse=True)
def files():
    Path("mine.py").write_text(MINE)
    Path("s.yaml").write_text(json.dumps(simple(slot=5, duration=5).to_dict()))


def test_the_command_trains_it_and_says_how_to_run_it():
    trained = cli("train", "s.yaml", "--agent", "mine.py:Mine", *OPTIONS)
    _, *command = trained.stdout.splitlines()[-1].split()
    assert command[-1] == "checkpoint=s-Mine.pt"
    assert json.loads(cli(*command, "--json", "--out", "run").stdout)["cost"][
        "mean"
    ] == pytest.approx(BEST)
    for refused in cli("run", "s.yaml", "--policy", "s-Mine.pt"), cli("run", "run"):
        assert refused.exit_code == 2 and "never runs code" in refused.stderr
    assert cli("run", "run", "--policy", "mine.py:Mine").exit_code == 0


def test_a_study_sweeps_its_settings():
    entry = {"train": "mine.py:Mine", "settings": BRIEF, "grid": {"stride": [1, 100]}}
    Path("study.yaml").write_text(
        json.dumps({"scenario": "s.yaml", "policies": [entry], "seeds": 1})
    )
    costs = [each["cost"]["mean"] for each in vecsim.sweep("study.yaml", jobs=1).policies]
    assert costs == pytest.approx([BEST, 0.5 * 4 + 0.5 * 2.4])


def test_the_class_itself_serves_in_python():
    exec(MINE, names := {"__name__": __name__})
    vecsim.train("s.yaml", names["Mine"], "a.pt", settings=BRIEF, curve_files=False)
    policy = vecsim.load_policy(names["Mine"], checkpoint="a.pt")
    assert vecsim.run("s.yaml", policy).summary["cost"]["mean"] == pytest.approx(BEST)
    with pytest.raises(vecsim.VecsimError, match="other places than v2v has"):
        vecsim.run("v2v", policy)


def test_the_learner_of_the_docs_resumes_as_if_unbroken():
    page = (ROOT / "docs/guides/own-learner.md").read_text()
    exec(re.search(r"```python\n(.*?)```", page, re.S)[1], names := {"__name__": __name__})
    settings = {"episodes": 4, "rounds": 1, "episode_tasks": 300, "evaluation_episodes": 1}

    def train(out, **options):
        vecsim.train("highway", names["Mine"], out, settings=settings | {"keep": "last"}, **options)
        return torch.load(out)["weights"]

    def interrupt(done):
        if done == 0.5:
            raise KeyboardInterrupt

    whole = train("whole.pt", curve_files=False)
    with pytest.raises(KeyboardInterrupt):
        train("broken.pt", curve_files=False, on_progress=interrupt)
    with pytest.warns(UserWarning, match="after episode 2"):
        resumed = train("broken.pt", curve_files=False)
    assert all(torch.equal(whole[name], resumed[name]) for name in whole)


@pytest.mark.parametrize(
    ("old", "new", "option", "code", "message"),
    [
        ("", "", "--agent-set=strid=2", 2, "are: stride"),
        ("(torch.nn.Module)", "", "--seed=0", 2, "subclass of torch.nn.Module"),
        ("def act", "def choose", "--seed=0", 2, "no method act"),
        ('"action"', '"actions"', "--seed=0", 2, "did you mean 'action'"),
        ("env.reset()", "1 / 0", "--seed=0", 1, "ZeroDivisionError in learn"),
    ],
)
def test_a_faulty_learner_gets_one_clear_message(old, new, option, code, message):
    Path("mine.py").write_text(MINE.replace(old, new))
    result = cli("train", "s.yaml", "--agent", "mine.py:Mine", option, *OPTIONS)
    assert result.exit_code == code and message in result.stderr


def test_weights_that_no_longer_fit_the_class_are_refused():
    cli("train", "s.yaml", "--agent", "mine.py:Mine", "--out", "a.pt", *OPTIONS)
    Path("mine.py").write_text(MINE.replace("int(action_space.n)", "3"))
    result = cli("run", "s.yaml", "--policy", "mine.py:Mine", "--policy-set", "checkpoint=a.pt")
    assert result.exit_code == 2 and "do not fit Mine as it is now" in result.stderr


def test_each_module_learns_in_the_mode_that_it_was_left_in():
    exec(MINE, names := {"__name__": __name__})
    modes = []

    class Frozen(names["Mine"]):
        def __init__(self, observation_space, action_space):
            super().__init__(observation_space, action_space)
            self.online, self.target = torch.nn.Dropout(), torch.nn.Dropout().eval()

        def learn(self, env):
            modes.append((self.online.training, self.target.training))
            super().learn(env)

    vecsim.train("s.yaml", Frozen, "a.pt", settings=BRIEF | {"episodes": 2}, curve_files=False)
    assert modes == [(True, False)] * 2
