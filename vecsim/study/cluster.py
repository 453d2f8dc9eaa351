"""Running jobs on a Dask cluster whose workers cannot see this machine's files."""

import atexit
import io
import shutil
import sys
import tempfile
import threading
import uuid
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import chdir
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Any

from vecsim.errors import VecsimError
from vecsim.policy.loading import split_name
from vecsim.scenario.loading import load_scenario
from vecsim.study.jobs import Job, Outcome, work
from vecsim.study.sources import source_hash

_CONNECT_SECONDS = 15

_one_at_a_time = threading.Lock()  # a job changes its process's folder and modules
_mirrors: dict[str, Path] = {}


@dataclass(frozen=True)
class Luggage:
    """The files that a study's jobs read. A worker lays them out as they lie on this machine."""

    name: str
    source: str
    files: dict[PurePath, bytes]
    folder: PurePath
    import_from: list[PurePath]


class DaskPool:
    def __init__(self, address: str, files: Iterable[Path], import_from: Iterable[Path]) -> None:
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
        contents: dict[PurePath, bytes] = {PurePath(path): path.read_bytes() for path in files}
        folders = [PurePath(path) for path in import_from]
        luggage = Luggage(uuid.uuid4().hex, source_hash(), contents, PurePath(Path.cwd()), folders)
        # As a task's result: scattered data would be lost for good with the worker that held it.
        with warnings.catch_warnings(action="ignore"):  # Dask warns of any large argument
            self._luggage = self._client.submit(_Constant(luggage), pure=False)
        self._running = distributed.as_completed(loop=self._client.loop)
        self._jobs: dict[Any, Job] = {}

    def submit(self, job: Job) -> None:
        future = self._client.submit(_Remote(job), self._luggage, key=f"cell-{uuid.uuid4().hex}")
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


class _Remote:
    def __init__(self, job: Job) -> None:
        self.job = job

    def __call__(self, luggage: Luggage) -> Outcome:
        if luggage.source != source_hash():
            return Outcome(error="the worker has another vecsim; install the same one everywhere")
        with _one_at_a_time, tempfile.TemporaryDirectory(prefix="vecsim-") as scratch:
            root, trace = _unpack(luggage), Path(scratch, "trace").resolve()
            job = replace(_moved(self.job, luggage, root), trace=trace if self.job.trace else None)
            path_before = [*sys.path]
            sys.path += [str(_within(root, folder)) for folder in luggage.import_from]
            try:
                with chdir(_within(root, luggage.folder)):
                    outcome = work(job)
            finally:
                sys.path[:] = path_before
            if outcome.error:
                if "FileNotFoundError" in outcome.error:
                    outcome.error += "\nIf the policy needs a file of yours, list it under `files`."
                return outcome
            outcome.record["used"] = {}  # all that it could read is in its key already
            if job.trace:
                outcome.trace = Path(shutil.make_archive(str(trace), "zip", trace)).read_bytes()
            return outcome


def _within(root: Path, path: PurePath) -> Path:
    return root.joinpath(*path.parts[1:])


def _unpack(luggage: Luggage) -> Path:
    if luggage.name not in _mirrors:
        root = Path(tempfile.mkdtemp(prefix="vecsim-")).resolve()
        atexit.register(shutil.rmtree, root, ignore_errors=True)
        _within(root, luggage.folder).mkdir(parents=True, exist_ok=True)
        for path, content in luggage.files.items():
            _within(root, path).parent.mkdir(parents=True, exist_ok=True)
            _within(root, path).write_bytes(content)
        _mirrors[luggage.name] = root
    return _mirrors[luggage.name]


def _moved(job: Job, luggage: Luggage, root: Path) -> Job:
    """The job with every absolute path to a file of the luggage pointing to its copy."""

    def moved(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: moved(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(moved, value))
        if isinstance(value, str | PurePath) and PurePath(value) in luggage.files:
            return str(_within(root, PurePath(value)))
        return value

    file, attribute = split_name(job.policy.name)
    name = f"{moved(file)}:{attribute}" if attribute else moved(file)
    policy = replace(job.policy, name=name, settings=moved(dict(job.policy.settings)))
    scenario = load_scenario(job.scenario, moved(job.scenario.input_files))
    return replace(job, policy=policy, scenario=scenario)
