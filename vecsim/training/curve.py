"""A learning curve as a table, a plot and TensorBoard events, beside its checkpoint."""

from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from vecsim.files import atomic, claim_file
from vecsim.report.charts import Line, Lines
from vecsim.training.job import Points


class CurveFiles:
    def __init__(self, checkpoint: Path) -> None:
        self.table = checkpoint.with_suffix(".curve.csv")
        self.plot = checkpoint.with_suffix(".curve.png")
        self.events = checkpoint.with_suffix(".tensorboard")
        self._writer: Any = None
        self._logged = {"training": 0, "evaluation": 0}

    def claim(self, force: bool) -> None:
        claim_file(self.table, force)
        claim_file(self.plot, force)

    def update(self, episodes: Points, evaluations: Points) -> None:
        import pyarrow as pa

        from vecsim.report.text_files import write_csv

        curves = {"training": episodes, "evaluation": evaluations}
        rows = [
            {"kind": kind, "episode": point["episode"], "cost": point["cost"]}
            for kind, points in curves.items()
            for point in points
        ]
        with atomic(self.table) as scratch:
            write_csv([pa.Table.from_pylist(rows)], scratch)
        if find_spec("tensorboard"):
            self._log(curves)

    def finish(self, episodes: Points, evaluations: Points) -> None:
        from vecsim.report.figures import draw, save_figures

        self.update(episodes, evaluations)
        if self._writer:
            self._writer.close()
        painters = {self.plot.stem: partial(draw, _chart(episodes, evaluations))}
        save_figures(painters, self.plot.parent, ["png"], force=True)

    def _log(self, curves: dict[str, Points]) -> None:
        if self._writer is None:
            from tensorboard.summary import Writer

            for earlier in self.events.glob("events.out.tfevents.*"):  # all is logged again
                earlier.unlink()
            self._writer = Writer(str(self.events))
        for kind, points in curves.items():
            for point in points[self._logged[kind] :]:
                if point["cost"] is not None:
                    self._writer.add_scalar(f"cost/{kind}", point["cost"], point["episode"])
            self._logged[kind] = len(points)
        self._writer.flush()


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
