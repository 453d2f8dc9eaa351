"""Running jobs on a Dask cluster whose workers cannot see this machine's files."""

import io
import re
import shutil
import sys
import threading
import uuid
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import chdir, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Any, Self

from vecsim.errors import VecsimError
from vecsim.files import file_name
from vecsim.scratch import Scratch, remove_abandoned
from vecsim.study.jobs import Job, Outcome, work
from vecsim.study.parcels import portable, unpack
from vecsim.study.sources import source_hash, users_modules

_CONNECT_SECONDS = 15

_one_at_a_time = threading.Lock()  # a job changes its process's folder and modules
_mirrors: dict[str, Scratch] = {}


@dataclass(frozen=True)
class Luggage:
    """The files that a study's jobs read. A worker lays them out as they lie on this machine.

    Paths are text, since the worker may run another system.
    """

    name: str
    source: str
    files: dict[str, bytes]  # by their place under the worker's root
    folder: str  # the place of the current folder
    places: dict[str, str]  # by each way in which this machine writes a file or a folder above it

    @classmethod
    def of(cls, files: Mapping[PurePath, bytes], folder: PurePath) -> Self:
        paths = {each for path in (*files, folder) for each in (path, *path.parents) if each.name}
        places = {text: _place(path) for path in paths for text in (str(path), path.as_posix())}
        relative = {str(p.relative_to(folder)): p for p in paths if p.is_relative_to(folder)}
        places |= {text: _place(path) for text, path in relative.items() if "\\" in text}
        contents = {_place(path): content for path, content in files.items()}
        return cls(uuid.uuid4().hex, source_hash(), contents, _place(folder), places)


def _place(path: PurePath) -> str:
    return "/".join([file_name(path.drive or "root"), *path.parts[1:]])


class DaskPool:
    def __init__(self, address: str, files: Iterable[Path]) -> None:
        luggage = Luggage.of({path: path.read_bytes() for path in files}, Path.cwd())
        try:
            import distributed
        except ImportError:
            raise VecsimError('--scheduler needs Dask: pip install "dask[distributed]"') from None
        try:
            self._client = distributed.Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise VecsimError(
                f"cannot reach a Dask scheduler at {address} ({error}). "
                "Check that it runs, and give its address as tcp://HOST:PORT."
            ) from None
        # As a task's result: scattered data would be lost for good with the worker that held it.
        with warnings.catch_warnings(action="ignore"):  # Dask warns of any large argument
            self._luggage = self._client.submit(_Constant(luggage), pure=False)
        self._running = distributed.as_completed(loop=self._client.loop)
        self._jobs: dict[Any, Job] = {}

    def submit(self, job: Job) -> None:
        future = self._client.submit(
            run_remotely, portable(job), self._luggage, key=f"cell-{uuid.uuid4().hex}"
        )
        self._jobs[future] = job
        self._running.add(future)

    def outcomes(self) -> Iterator[tuple[Job, Outcome]]:
        for future in self._running:
            job = self._jobs.pop(future)
            try:
                outcome = future.result()
            except Exception as error:
                outcome = Outcome(error=f"the cluster failed it: {error!r}")
            if outcome.trace and job.trace:
                zipfile.ZipFile(io.BytesIO(outcome.trace)).extractall(job.trace)
            yield job, outcome

    def close(self) -> None:
        self._client.close()


class _Constant:
    """Dask looks inside a task's arguments, and leaves a callable alone."""

    def __init__(self, luggage: Luggage) -> None:
        self.luggage = luggage

    def __call__(self) -> Luggage:
        return self.luggage


def run_remotely(packed: bytes, luggage: Luggage) -> Outcome:
    """What a cluster's worker does with a job."""
    if luggage.source != source_hash():
        return Outcome(error="the worker has another vecsim; install the same one everywhere")
    with _one_at_a_time, closing(Scratch()) as scratch:
        root, trace = _mirror(luggage), scratch.path / "trace"
        places = {text: str(root / place) for text, place in luggage.places.items()}
        job = unpack(packed, places)
        with chdir(root / luggage.folder), _without_users_modules():
            outcome = work(replace(job, trace=job.trace and trace), places)
        if outcome.error:
            if re.search("FileNotFoundError|No such file|not found", outcome.error):
                outcome.error += "\nIf your code reads a file, list it under `files`."
        elif job.trace:
            outcome.trace = Path(shutil.make_archive(str(trace), "zip", trace)).read_bytes()
        return outcome


@contextmanager
def _without_users_modules() -> Iterator[None]:
    """A worker that a script started has imported that script's modules, as they were then."""
    hidden = {name: sys.modules.pop(name) for name in users_modules()}
    try:
        yield
    finally:
        sys.modules.update(hidden)


def _mirror(luggage: Luggage) -> Path:
    if luggage.name not in _mirrors:
        remove_abandoned()
        root = (mirror := Scratch()).path
        (root / luggage.folder).mkdir(parents=True, exist_ok=True)
        for place, content in luggage.files.items():
            (root / place).parent.mkdir(parents=True, exist_ok=True)
            (root / place).write_bytes(content)
        _mirrors[luggage.name] = mirror
    return _mirrors[luggage.name].path
