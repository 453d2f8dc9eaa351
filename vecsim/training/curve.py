"""A learning curve as a table, a plot and TensorBoard events, beside its checkpoint."""

import shutil
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from vecsim.files import make_folder
from vecsim.ownership import Record, claim_output, in_the_way, writing
from vecsim.replacing import remove_if_empty
from vecsim.report.charts import Line, Lines
from vecsim.training.job import Points


class CurveFiles:
    """The curve's files for one checkpoint."""

    def __init__(self, checkpoint: Path) -> None:
        self.table = checkpoint.with_suffix(".curve.csv")
        self.plot = checkpoint.with_suffix(".curve.png")
        self.events = checkpoint.with_suffix(".tensorboard")
        self._event_files = 0
        self._logged = {"training": 0, "evaluation": 0}

    def claim(self, force: bool) -> None:
        """Check that the files may be written."""
        claim_output(self.table, force)
        claim_output(self.plot, force)
        if self.events.exists() and not self.events.is_dir():
            raise in_the_way(self.events)
        events = sorted(self.events.glob("*tfevents*"))  # TensorBoard draws them all as one curve
        if foreign := set(events) - set(Record(self.events.parent).ours(events)):
            raise in_the_way(min(foreign))

    def remove(self) -> None:
        """Remove those of the files that are as vecsim wrote them."""
        Record(self.table.parent).remove([self.table, self.plot])
        self._remove_events()

    def update(self, episodes: Points, evaluations: Points) -> None:
        import pyarrow as pa

        from vecsim.report.text_files import write_csv

        curves = {"training": episodes, "evaluation": evaluations}
        rows = [
            {"kind": kind, "episode": point["episode"], "cost": point["cost"]}
            for kind, points in curves.items()
            for point in points
        ]
        with writing(self.table) as scratch:
            write_csv([pa.Table.from_pylist(rows)], scratch)
        if find_spec("tensorboard"):
            self._log(curves)

    def finish(self, episodes: Points, evaluations: Points) -> None:
        from vecsim.report.figures import draw, save_figures

        self.update(episodes, evaluations)
        painters = {self.plot.stem: partial(draw, _chart(episodes, evaluations))}
        save_figures(painters, self.plot.parent, ["png"], force=True)

    def _log(self, curves: dict[str, Points]) -> None:
        """Add a file with the new points. One that grew could not be recognised after a kill."""
        from tensorboard.summary import Writer

        if not self._event_files:
            self._remove_events()  # all is logged again
        make_folder(self.events)
        with TemporaryDirectory(prefix="vecsim-") as folder:
            writer = Writer(folder)
            for kind, points in curves.items():
                for point in points[self._logged[kind] :]:
                    if point["cost"] is not None:
                        writer.add_scalar(f"cost/{kind}", point["cost"], point["episode"])
                self._logged[kind] = len(points)
            writer.close()
            [written] = Path(folder).iterdir()
            path = self.events / f"events.out.tfevents.{self._event_files:06d}.vecsim"
            # TensorBoard would read a scratch file too, so that is kept out of its folder.
            with Record(self.events.parent).writing(path) as scratch:
                shutil.copyfile(written, scratch)
        self._event_files += 1

    def _remove_events(self) -> None:
        Record(self.events.parent).remove(self.events.glob("*tfevents*"))
        remove_if_empty(self.events)


def _chart(episodes: Points, evaluations: Points) -> Lines:
    def line(name: str, points: Points) -> Line:
        x = [point["episode"] for point in points] if episodes else range(len(points))
        return Line(name, np.array(x), np.array([point["cost"] for point in points], float))

    curves = {"training, with exploration": episodes, "evaluation": evaluations}
    lines = [line(name, points) for name, points in curves.items() if points]
    costs = np.concatenate([each.y[each.y > 0] for each in lines])
    return Lines(
        title="Learning curve",
        x_label="episodes of training" if episodes else "rounds of search",
        y_label="cost per task",
        lines=lines,
        log_y=bool(len(costs) and costs.max() > 5 * costs.min()),
    )
