"""`vecsim init`"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from vecsim.cli import options
from vecsim.cli.reporting import reported
from vecsim.files import atomic, claim_file
from vecsim.wording import printable

_TEMPLATES = Path(__file__).with_name("templates")


def init(
    name: Annotated[Path, typer.Argument(metavar="NAME", help="The folder to create.")],
    force: options.Force = False,
) -> None:
    """Write a commented scenario and a policy to edit."""
    with reported():
        scenario, policy = name / f"{name.resolve().name}.yaml", name / "policy.py"
        files = {scenario: "scenario.yaml", policy: "policy.py"}
        for path in files:
            claim_file(path, force)
        for path, template in files.items():
            with atomic(path) as scratch:
                scratch.write_bytes((_TEMPLATES / template).read_bytes())
        command = shlex.join(
            ["vecsim", "run", scenario.as_posix(), "--policy", f"{policy.as_posix()}:MyPolicy"]
        )
        print(printable(f"Wrote {scenario} and {policy}. Run them with:\n\n  {command}"))
