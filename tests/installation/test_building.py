"""The build, on a copy of the project in which two small modules stand for the engine."""

import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from tests.helpers import ROOT

FOLDERS = {"vecsim": "vecsim", "agents": "vecsim_agents", "scenarios": "vecsim_scenarios"}
TOY = {
    "toy/__init__.py": "",
    "toy/wheel.py": "class Wheel:\n    def __init__(self):\n        self.radius = 2.0\n",
    "toy/wheel.pxd": "cdef class Wheel:\n    cdef double radius\n",
    "toy/inner/__init__.py": "",
    "toy/inner/car.py": "def height(wheel):\n    return 3 * wheel.radius\n",
    "toy/inner/car.pxd": "from vecsim.toy.wheel cimport Wheel\ncpdef double height(Wheel wheel)\n",
}
ASK = """
import vecsim
from vecsim.toy.inner import car
from vecsim.toy import wheel
plain = sum(module.__file__.endswith(".py") for module in (car, wheel))
print(vecsim.__engine__, plain, car.height(wheel.Wheel()))
"""
COMPILED, INTERPRETED = "compiled 0 6.0", "interpreted 2 6.0"
NO_COMPILER = {"CC": "no-such-compiler"}

pytestmark = pytest.mark.skipif(
    not shutil.which((sysconfig.get_config_var("CC") or "cc").split()[0]),
    reason="needs a C compiler that the variable CC chooses",
)


def python(folder, *arguments, check=True, **variables):
    environment = os.environ | {"VECSIM_INTERPRETED": "", "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, *arguments]
    done = subprocess.run(
        command, cwd=folder, env=environment | variables, capture_output=True, text=True
    )
    assert not (check and done.returncode), done.stderr
    return done


def build(folder, **options):
    return python(folder, "setup.py", "--quiet", "build_ext", "--inplace", **options)


def recompiled(folder):
    return {Path(line).name for line in build(folder).stdout.splitlines()}


def ask(folder, **variables):
    done = python(folder, "-c", ASK, **variables)
    return done.stdout.strip(), done.stderr


def edit(path, old, new):
    """Neither the file's size nor its time gives the edit away."""
    before = path.stat()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def copy_project(to, *left_out):
    ignored = shutil.ignore_patterns("__pycache__", "_compiled", *left_out)
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, to / folder, ignore=ignored)
    for name in "setup.py", "setup.cfg", "pyproject.toml", "README.md":
        shutil.copy(ROOT / name, to)


def unpacked_wheel(folder):
    [wheel] = folder.glob("dist/vecsim_edge-*.whl")
    zipfile.ZipFile(wheel).extractall(folder / "site")
    return folder / "site"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    copy_project(folder := tmp_path_factory.mktemp("built"), "*.pxd")
    for name, text in TOY.items():
        (path := folder / "vecsim" / name).parent.mkdir(exist_ok=True)
        path.write_text(text)
    build(folder)
    return folder


@pytest.fixture
def clone(built, tmp_path):
    """A copy of the built project, in which every file's time is new."""
    return shutil.copytree(built, tmp_path / "clone", copy_function=shutil.copy)


def test_a_copied_build_is_used_unless_the_environment_forbids_it(clone):
    assert ask(clone) == ask(clone, VECSIM_INTERPRETED="0") == (COMPILED, "")
    assert ask(clone, VECSIM_INTERPRETED="1") == (INTERPRETED, "")
    for forced, engine in ("", "compiled"), ("1", "interpreted"):
        said = python(clone, "-m", "vecsim", "--version", VECSIM_INTERPRETED=forced).stdout
        assert said.endswith(f" ({engine} engine)\n")


def test_an_edited_module_runs_at_once_and_is_the_only_one_compiled_again(clone):
    edit(clone / "vecsim/toy/wheel.py", "2.0", "5.0")
    answer, note = ask(clone)
    assert answer == "interpreted 2 15.0" and "make build" in note and note.count("\n") == 1
    assert recompiled(clone) == {"wheel.py"}
    assert ask(clone) == ("compiled 0 15.0", "")
    assert len(list(clone.glob("vecsim/_compiled/*"))) == 1


def test_an_edited_pxd_compiles_again_what_cimports_it(clone):
    edit(clone / "vecsim/toy/wheel.pxd", "double radius", "object radius")
    assert ask(clone)[0] == INTERPRETED
    assert recompiled(clone) == {"wheel.py", "car.py"}
    assert ask(clone) == (COMPILED, "")


def test_a_part_of_a_build_is_never_loaded(clone):
    next(clone.glob("vecsim/_compiled/*/toy/inner/car.*")).unlink()
    assert ask(clone)[0] == INTERPRETED
    assert recompiled(clone) == set()
    assert ask(clone) == (COMPILED, "")


def test_a_module_that_does_not_compile_fails_the_build(clone):
    edit(clone / "vecsim/toy/inner/car.pxd", "double", "dubble")
    done = build(clone, check=False)
    assert done.returncode and "cannot compile vecsim/toy/inner/car.py" in done.stderr
    assert ask(clone)[0] == INTERPRETED


def test_a_package_may_not_import_a_module_before_its_extension_can_be_found(clone):
    (clone / "vecsim/toy/__init__.py").write_text("from vecsim.toy import wheel\n")
    assert "vecsim.toy.wheel is compiled" in python(clone, "-c", ASK, check=False).stderr


def test_a_study_has_one_note_on_a_stale_build(clone):
    edit(clone / "vecsim/toy/wheel.py", "2.0", "5.0")
    line = "-m vecsim compare todm --policy edge --seeds 2 --jobs 2 --metric cost"
    assert python(clone, *line.split(), PYTHONPATH=str(clone)).stderr.count("make build") == 1


def test_with_no_compiler_a_stale_build_is_removed(clone):
    edit(clone / "vecsim/toy/wheel.py", "2.0", "5.0")
    assert "no C compiler" in build(clone, **NO_COMPILER).stderr
    assert ask(clone) == ("interpreted 2 15.0", "")


def test_a_wheel_made_from_the_sdist_is_compiled(clone):
    python(clone, "-m", "build", "--no-isolation")
    assert ask(unpacked_wheel(clone)) == (COMPILED, "")


def test_with_no_compiler_the_real_wheel_holds_every_file_and_runs(tmp_path):
    copy_project(tmp_path)
    expected = {
        Path(package, path.relative_to(tmp_path / folder))
        for folder, package in FOLDERS.items()
        for path in (tmp_path / folder).rglob("*.*")
    }
    python(tmp_path, "-m", "build", "--wheel", "--no-isolation", **NO_COMPILER)
    site = unpacked_wheel(tmp_path)
    assert {path.relative_to(site) for path in site.rglob("*")} >= expected
    code = """import vecsim
print(vecsim.run("todm").trace.manifest["versions"]["engine"])
print(vecsim.compare("todm", ["local"], seeds=1).rows[0]["status"])"""
    done = python(site, "-c", code)
    assert (done.stdout, done.stderr) == ("interpreted\ndone\n", "")
