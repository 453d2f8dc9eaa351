"""Lists the packages and compiles the engine. `vecsim/compiled.py` says what is compiled and where
it goes, and `setup.cfg` has the rest of the metadata."""

import hashlib
import os
import runpy
import shutil
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import Cython
from Cython.Build.Dependencies import create_dependency_tree
from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CCompilerError, ExecError, PlatformError

FOLDERS = {"vecsim": "vecsim", "vecsim_agents": "agents", "vecsim_scenarios": "scenarios"}

DIRECTIVES = (
    "language_level=3,annotation_typing=False,infer_types=True,cpow=True,initializedcheck=False"
)
# A fused multiply-add would round otherwise than the interpreter does. MSVC makes none by default.
FLAGS = [] if os.name == "nt" else ["-O2", "-ffp-contract=off", "-g0", "-w"]

# Compiled modules by a hash of all that went into them, since files' times cannot be trusted.
CACHE = Path("build", "modules").resolve()

compiled = runpy.run_path("vecsim/compiled.py")
BUILD = compiled["Build"]()
PLACE = "vecsim" / BUILD.folder.relative_to(compiled["PACKAGE"])


class BuildEngine(build_ext):
    """Builds every compiled module or, where there is no C compiler, none."""

    def run(self) -> None:
        # Earlier builds would go into the wheel, or pile up in the clone.
        place = PLACE if self.inplace else self.build_lib / PLACE
        if not place.exists():
            shutil.rmtree(place.parent, ignore_errors=True)
        super().run()

    def build_extensions(self) -> None:
        CACHE.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=CACHE) as scratch:
            if not self._has_compiler(Path(scratch)):
                self.warn("there is no C compiler, or no Python.h; vecsim will run interpreted")
                self.extensions = []
                return
            _write_sources(Path(scratch))
            libraries = [_cached(extension, Path(scratch)) for extension in self.extensions]
            with ThreadPoolExecutor(self.parallel or os.cpu_count()) as pool:
                jobs = [
                    pool.submit(self._compile, extension, Path(scratch), library)
                    for extension, library in zip(self.extensions, libraries, strict=True)
                    if self.force or not library.exists()
                ]
                try:
                    for job in jobs:
                        job.result()
                finally:
                    pool.shutdown(cancel_futures=True)
        for extension, library in zip(self.extensions, libraries, strict=True):
            self.copy_file(library, self.get_ext_fullpath(extension.name))

    def copy_file(self, infile, outfile, *_, **__) -> None:
        """In one step, so that no process ever loads half of a module."""
        Path(outfile).parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=Path(outfile).parent) as scratch:
            Path(shutil.copy(infile, scratch)).replace(outfile)

    def _has_compiler(self, scratch: Path) -> bool:
        (probe := scratch / "probe.c").write_text("#include <Python.h>\n", "utf-8")
        try:
            objects = self.compiler.compile([str(probe)], str(scratch))
            self.compiler.link_shared_object(objects, str(scratch / "probe"))
        except (CCompilerError, ExecError, PlatformError, OSError):
            return False
        return True

    def _compile(self, extension: Extension, scratch: Path, library: Path) -> None:
        [source] = extension.sources
        print(f"compiling {source}\n", end="", flush=True)
        cython = [sys.executable, "-m", "cython", "--directive", DIRECTIVES, source]
        if subprocess.run(cython, cwd=scratch).returncode:
            raise CCompilerError(f"Cython cannot compile {source}")
        translated = scratch / Path(source).with_suffix(".c")
        self.compiler.link_shared_object(
            self.compiler.compile([str(translated)], str(scratch), extra_postargs=FLAGS),
            str(linked := scratch / library.name),
            libraries=self.get_libraries(extension),
            export_symbols=self.get_export_symbols(extension),
        )
        linked.replace(library)


def _write_sources(scratch: Path) -> None:
    """The sources as the digest saw them, so that an edit during the build cannot slip in."""
    for name, content in BUILD.sources.items():
        path = Path("vecsim", name)
        (scratch / path.parent).mkdir(parents=True, exist_ok=True)
        (scratch / path).write_bytes(content)
        for package in path.parents[:-1]:
            (scratch / package / "__init__.py").touch()


def _cached(extension: Extension, scratch: Path) -> Path:
    """Where this module is kept once it is compiled, from this source and what it cimports."""
    [source] = extension.sources
    tools = sys.version, sysconfig.get_platform(), Cython.__version__, os.environ.get("CFLAGS")
    digest = hashlib.sha256(repr((source, DIRECTIVES, FLAGS, tools)).encode())
    with chdir(scratch):
        inputs = create_dependency_tree(quiet=True).all_dependencies(source)
        for content in sorted(Path(path).read_bytes() for path in inputs):
            digest.update(content)
    return CACHE / f"{Path(source).stem}-{digest.hexdigest()[:16]}"


setup(
    package_dir=FOLDERS,
    packages=[
        name
        for package, folder in FOLDERS.items()
        for name in [package, *(f"{package}.{below}" for below in find_packages(folder))]
    ],
    ext_modules=[
        Extension(".".join((PLACE / module).parts), [f"vecsim/{module}.py"])
        for module in BUILD.modules
        if not compiled["interpreted_is_forced"]()
    ],
    cmdclass={"build_ext": BuildEngine},
)
