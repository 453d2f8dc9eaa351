"""Check that constraints.txt and setup.cfg can be installed on other systems than this one.

python tools/check_pins.py [SYSTEM...] [--python 3.11]...

`pip download --platform` picks another system's wheels, but judges markers by this one. So each
requirement is judged here, and pip fetches it without its dependencies.
"""

import argparse
import configparser
import subprocess
import sys
import zipfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from packaging.metadata import parse_email
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name, parse_wheel_filename

ROOT = Path(__file__).resolve().parent.parent

Markers = dict[str, str]

_MARKER_NAMES = "sys_platform", "platform_system", "platform_machine", "os_name"
# By system: its wheels' tag, and the values of the markers.
SYSTEMS = {
    "windows": ("win_amd64", ("win32", "Windows", "AMD64", "nt")),
    "macos": ("macosx_15_0_arm64", ("darwin", "Darwin", "arm64", "posix")),
}


class UnresolvedError(Exception):
    """A requirement that no wheel meets."""


def requirements(
    lines: Iterable[str], markers: Markers, extras: Iterable[str]
) -> list[Requirement]:
    """Those of these `lines` that apply under the `markers`, with any of the `extras`."""
    stated = [Requirement(text) for line in lines if (text := line.partition("#")[0].strip())]
    cases = [markers | {"extra": extra} for extra in ("", *extras)]
    return [each for each in stated if not each.marker or any(map(each.marker.evaluate, cases))]


def download(wanted: dict[str, SpecifierSet], tag: str, python: str, folder: Path) -> None:
    """Put a wheel for each of these names in `folder`."""
    target = f"--platform={tag}", f"--python-version={python}", "--only-binary=:all:"
    command = [sys.executable, "-m", "pip", "download", "--no-deps", f"--dest={folder}", *target]
    names = [f"{name}{versions}" for name, versions in wanted.items()]
    done = subprocess.run([*command, *names], capture_output=True, text=True)
    if done.returncode:
        raise UnresolvedError(done.stderr.strip().splitlines()[-1])


def dependencies(wheel: Path) -> list[str]:
    """The requirements that a wheel states."""
    with zipfile.ZipFile(wheel) as archive:
        [name] = (
            each
            for each in archive.namelist()
            if each.endswith(".dist-info/METADATA") and each.count("/") == 1
        )
        return parse_email(archive.read(name))[0].get("requires_dist", [])


def resolve(system: str, python: str, folder: Path) -> int:
    """Follow vecsim's requirements with all its extras, and return the number of wheels."""
    tag, values = SYSTEMS[system]
    markers = dict(zip(_MARKER_NAMES, values, strict=True))
    markers |= {"python_version": python, "python_full_version": f"{python}.0"}
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg", "utf-8")
    lists = setup["options"]["install_requires"], *setup["options.extras_require"].values()
    pending = requirements("\n".join(lists).splitlines(), markers, ())
    pins = requirements((ROOT / "constraints.txt").read_text("utf-8").splitlines(), markers, ())
    allowed = defaultdict[str, SpecifierSet](SpecifierSet)
    for pin in pins:
        allowed[canonicalize_name(pin.name)] &= pin.specifier
    wheels: dict[str, Path] = {}
    followed: set[Requirement] = set()
    while pending:
        followed.update(pending)
        names = [canonicalize_name(each.name) for each in pending]
        for name, each in zip(names, pending, strict=True):
            allowed[name] &= each.specifier
        if new := set(names) - wheels.keys():
            download({name: allowed[name] for name in sorted(new)}, tag, python, folder)
            wheels = {parse_wheel_filename(path.name)[0]: path for path in folder.iterdir()}
        found = set()
        for name, each in zip(names, pending, strict=True):
            if (version := parse_wheel_filename(wheels[name].name)[1]) not in allowed[name]:
                raise UnresolvedError(f"{name} {version} is taken, but a package needs {each}")
            found.update(requirements(dependencies(wheels[name]), markers, each.extras))
        pending = list(found - followed)
    return len(wheels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("systems", nargs="*", help=f"Of {', '.join(SYSTEMS)}; by default all.")
    parser.add_argument("--python", action="append", help="By default 3.11 and 3.14.")
    args = parser.parse_args()
    if unknown := set(args.systems) - SYSTEMS.keys():
        parser.error(f"there is no system {min(unknown)}")
    failed = False
    for system in args.systems or SYSTEMS:
        for python in args.python or ("3.11", "3.14"):
            with TemporaryDirectory() as folder:
                try:
                    outcome = f"{resolve(system, python, Path(folder))} wheels resolve"
                except UnresolvedError as error:
                    outcome = str(error)
                    failed = True
            print(f"{system}, Python {python}: {outcome}", flush=True)
    sys.exit(failed)


if __name__ == "__main__":
    main()
