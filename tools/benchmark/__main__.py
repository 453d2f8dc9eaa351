"""Measure what docs/background/speed.md states, and print its tables.

python tools/benchmark [TABLE...] [--also SCENARIO.yaml]... [--repeats N]

To measure another checkout of vecsim, put its absolute path in PYTHONPATH.
"""

import argparse
import contextlib
import os
import tempfile
import warnings
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command line does

import breadth
import everywhere
import targets
from timing import Setup

import vecsim

TABLES = {
    "ratio": targets.ratio,
    "memory": targets.memory,
    "city": targets.city,
    "urban": targets.urban,
    "policies": targets.policies,
    "interference": targets.interference,
    "graphs": targets.graphs,
    "start": targets.start,
    "steps": targets.steps,
    "stepping": targets.stepping,
    "models": breadth.models,
    "lasting": breadth.lasting,
    "interfaces": breadth.interfaces,
    "features": everywhere.features,
    "loads": breadth.loads,
    "readers": breadth.readers,
    "tools": breadth.tools,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"Of {', '.join(TABLES)}; by default all.")
    parser.add_argument("--also", type=Path, action="append", default=[], help="For interfaces.")
    parser.add_argument("--repeats", type=int, default=5, help="Where a median is taken.")
    args = parser.parse_args()
    if unknown := set(args.tables) - set(TABLES):
        parser.error(f"there is no table {min(unknown)}")
    setup = Setup(args.repeats, [path.resolve() for path in args.also])
    warnings.simplefilter("ignore")
    engine = getattr(vecsim, "__engine__", "interpreted")  # another checkout may lack the name
    print(f"The {engine} engine of {Path(vecsim.__file__).parent}")
    for name in args.tables or TABLES:
        print(f"\n## {name}\n")
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            for index, row in enumerate(TABLES[name](setup)):
                print("| " + " | ".join(row) + " |", flush=True)
                if not index:
                    print("|---" * len(row) + "|")


if __name__ == "__main__":
    main()
