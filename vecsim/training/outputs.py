"""A training's files. They get their real names only once the training has finished."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from vecsim.files import claim_file, locked, make_folder, remove_scratch
from vecsim.ownership import Record, claim_output, writing
from vecsim.replacing import all_or_nothing
from vecsim.training.curve import CurveFiles
from vecsim.training.job import Points


class TrainingFiles:
    """The checkpoint `out` and its curve. The learner itself writes `draft` and `snapshot`."""

    def __init__(self, out: Path, draft: Path, with_curve: bool) -> None:
        self.out, self.draft, self.snapshot = out, draft, out.with_suffix(".resume")
        self.unfinished = out.with_suffix(f".unfinished{out.suffix}")
        self._with_curve = with_curve
        self._curve, self._curve_so_far = CurveFiles(out), CurveFiles(self.unfinished)

    def claim(self, force: bool) -> None:
        """Check that the files may be written."""
        resuming = self.snapshot.exists()
        claim_output(self.unfinished, force or resuming)
        remove_scratch(self.out.parent, self.snapshot.name)
        if self._with_curve:
            self._curve.claim(force)
            self._curve_so_far.claim(force or resuming)

    def keep_progress(self, episodes: Points, evaluations: Points) -> None:
        """Store the training so far, under the names that say that it is unfinished."""
        if self.draft.exists():
            self._copy_draft(self.unfinished)
        if self._with_curve:
            self._curve_so_far.update(episodes, evaluations)

    @all_or_nothing()
    def finish(self, episodes: Points, evaluations: Points) -> None:
        """Put the finished training in the place of any earlier one."""
        self._copy_draft(self.out)
        self._curve.remove()
        if self._with_curve and evaluations:
            self._curve.claim(force=True)  # the user may have edited a file in the meantime
            self._curve.finish(episodes, evaluations)
        self._curve_so_far.remove()
        Record(self.out.parent).remove([self.unfinished])

    def _copy_draft(self, path: Path) -> None:
        with writing(path) as scratch:
            shutil.copyfile(self.draft, scratch)


@contextmanager
def training_files(out: Path, force: bool, with_curve: bool) -> Iterator[TrainingFiles]:
    """Hold a training's files. An error gets a note of what is kept where."""
    make_folder(out.parent)
    with locked(out), TemporaryDirectory(prefix="vecsim-") as folder:
        claim_file(out, force)
        files = TrainingFiles(out, Path(folder, out.name), with_curve)
        files.claim(force)
        try:
            yield files
        except BaseException as error:
            if files.draft.exists() and files.unfinished.exists():
                error.add_note(f"{files.unfinished} holds the best checkpoint so far.")
            raise
