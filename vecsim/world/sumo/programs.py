"""Finding and running SUMO's programs."""

import os
import re
import shutil
import subprocess
from collections import deque
from collections.abc import Callable, Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from vecsim.errors import ScenarioError

# SUMO would look for its schemas on the internet.
_OFFLINE = {"xml-validation": "never", "xml-validation.net": "never"}


def find(program: str) -> Path | None:
    """From the package `eclipse-sumo`, or else under SUMO_HOME, or else on the PATH."""
    package = find_spec("sumo")
    homes = [*((package and package.submodule_search_locations) or ()), os.environ.get("SUMO_HOME")]
    folders = [*(str(Path(home, "bin")) for home in homes if home), os.environ.get("PATH", "")]
    found = shutil.which(program, path=os.pathsep.join(folders))
    return Path(found).absolute() if found else None


def version() -> str | None:
    """That of the installed SUMO, or None if there is none that starts."""
    program = find("sumo")
    return _version_of(program) if program else None


@cache
def _version_of(program: Path) -> str | None:
    said = subprocess.run([program, "--version"], capture_output=True, text=True, errors="replace")
    if said.returncode:
        return None
    found = re.search(r"\d+[._]\d+\S*", said.stdout)
    return found[0] if found else "unknown"


def run(
    program: str,
    options: Mapping[str, object],
    folder: Path,
    subject: str,
    remedy: str,
    on_line: Callable[[str], None] = lambda line: None,
) -> None:
    """Run a program in `folder`. If it fails, the message names the `subject` and the `remedy`."""
    if not (path := find(program)):
        raise ScenarioError(
            f"{subject} needs SUMO's program {program}, which is not installed. Install it with: "
            "python -m pip install eclipse-sumo"
        )
    home = path.parent.parent
    own = {"SUMO_HOME": home, "PROJ_DATA": home / "data/proj", "PROJ_LIB": home / "data/proj"}
    environment = os.environ | {
        name: str(each) for name, each in own.items() if (home / "data/proj").is_dir()
    }
    command = [str(path), *(f"--{name}={value}" for name, value in {**options, **_OFFLINE}.items())]
    errors, last = list[str](), deque[str](maxlen=1)
    with subprocess.Popen(
        command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT, text=True, errors="replace",
    ) as process:  # fmt: skip
        try:
            for line in process.stdout or ():
                on_line(line)
                last.append(line)
                if "Error: " in line or (errors and line[0] == " "):
                    errors += [line.rpartition("Error: ")[2].strip()] * (len(errors) < 3)
        except BaseException:
            process.kill()
            raise
    if process.returncode:
        said = " ".join(errors or last).strip()[:400] or f"exit status {process.returncode}"
        if not _version_of(path):
            remedy = (
                "It does not start at all, so the fault is not in your files. Install SUMO again: "
                "python -m pip install --upgrade --force-reinstall eclipse-sumo"
            )
        raise ScenarioError(f'{subject}: {program} failed, and said "{said}" {remedy}')
