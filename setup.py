"""Lists the packages and compiles the engine. `vecsim/compiled.py` says what is compiled and where
it goes, and `setup.cfg` has the rest of the metadata."""

import hashlib
import os
import runpy
import shutil
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import Cython
from Cython.Build import cythonize
from Cython.Build.Dependencies import create_dependency_tree
from Cython.Compiler.Errors import CompileError
from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CCompilerError, ExecError, PlatformError

FOLDERS = {"vecsim": "vecsim", "vecsim_agents": "agents", "vecsim_scenarios": "scenarios"}

DIRECTIVES = {
    "language_level": 3,
    "annotation_typing": False,
    "infer_types": True,
    "cpow": True,
    "initializedcheck": False,
}
# A fused multiply-add would round otherwise than the interpreter does. MSVC makes none by default.
# -O2 would take half as long again to compile, for code that runs about 2% faster.
FLAGS = [] if os.name == "nt" else ["-O1", "-ffp-contract=off", "-g0", "-w"]

# Compiled modules by a hash of all that went into them, since files' times cannot be trusted.
CACHE = Path("build", "modules").resolve()

compiled = runpy.run_path("vecsim/compiled.py")
BUILD = compiled["Build"]()
UTILITIES = f"vecsim.{compiled['UTILITIES']}"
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
        # MSVC repeats a source's whole path below its output folder, and allows 260 characters.
        with TemporaryDirectory(dir=CACHE) as scratch, chdir(scratch):
            if not self._has_compiler():
                self.warn("there is no C compiler, or no Python.h; vecsim will run interpreted")
                self.extensions = []
                return
            _write_sources()
            libraries = [_cached(extension) for extension in self.extensions]
            with ThreadPoolExecutor(self.parallel or os.cpu_count()) as pool:
                try:
                    # Cython runs in this process, since starting it takes longer than a module.
                    jobs = [
                        pool.submit(self._compile, extension, _translate(extension), library)
                        for extension, library in zip(self.extensions, libraries, strict=True)
                        if self.force or not library.exists()
                    ]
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

    def _has_compiler(self) -> bool:
        Path("probe.c").write_text("#include <Python.h>\n", "utf-8")
        try:
            self.compiler.link_shared_object(self.compiler.compile(["probe.c"], "."), "probe", ".")
        except (CCompilerError, ExecError, PlatformError, OSError):
            return False
        return True

    def _compile(self, extension: Extension, c_files: list[str], library: Path) -> None:
        self.compiler.link_shared_object(
            self.compiler.compile(c_files, ".", extra_postargs=FLAGS),
            library.name,
            ".",
            libraries=self.get_libraries(extension),
            export_symbols=self.get_export_symbols(extension),
        )
        Path(library.name).replace(library)


def _write_sources() -> None:
    """The sources as the digest saw them, so that an edit during the build cannot slip in."""
    for name, content in BUILD.sources.items():
        path = Path("vecsim", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        for package in path.parents[:-1]:
            (package / "__init__.py").touch()


def _module_name(extension: Extension) -> str:
    """The name under which it is imported, which lacks the build's folder."""
    return ".".join(["vecsim", *extension.name.split(".")[len(PLACE.parts) :]])


def _translate(extension: Extension) -> list[str]:
    """Write a module's C file. What all modules need is written once, in `UTILITIES`."""
    for source in extension.sources:
        print(f"compiling {source}", flush=True)
    try:
        [translated] = cythonize(
            Extension(_module_name(extension), extension.sources),
            compiler_directives=DIRECTIVES,
            shared_utility_qualified_name=UTILITIES,
            quiet=True,
        )
    except CompileError as error:
        raise CCompilerError(f"Cython cannot compile {extension.sources[0]}") from error
    return translated.sources


def _cached(extension: Extension) -> Path:
    """Where this module is kept once it is compiled, from its source and what that cimports."""
    name = _module_name(extension)
    tools = sys.version, sysconfig.get_platform(), Cython.__version__, os.environ.get("CFLAGS")
    digest = hashlib.sha256(repr((name, DIRECTIVES, FLAGS, UTILITIES, tools)).encode())
    for source in extension.sources:
        inputs = create_dependency_tree(quiet=True).all_dependencies(source)
        for content in sorted(Path(path).read_bytes() for path in inputs):
            digest.update(content)
    return CACHE / f"{name.rpartition('.')[2]}-{digest.hexdigest()[:16]}"


def _extensions() -> list[Extension]:
    if compiled["interpreted_is_forced"]():
        return []
    sources = {compiled["UTILITIES"]: []} | {each: [f"vecsim/{each}.py"] for each in BUILD.modules}
    return [Extension(".".join((PLACE / name).parts), files) for name, files in sources.items()]


setup(
    package_dir=FOLDERS,
    packages=[
        name
        for package, folder in FOLDERS.items()
        for name in [package, *(f"{package}.{below}" for below in find_packages(folder))]
    ],
    ext_modules=_extensions(),
    cmdclass={"build_ext": BuildEngine},
)
