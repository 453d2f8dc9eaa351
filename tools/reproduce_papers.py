"""Run a paper's bundled studies, and put their figures and tables in docs/background/papers/.

python tools/reproduce_papers.py todm|nlddpg [FIGURE...] [--jobs N] [--work DIR]
"""

import argparse
import shutil
from pathlib import Path

import vecsim

PAPERS = Path(__file__).parent.parent / "docs/background/papers"

# For each of the paper's figures, which of ours stand for it. `tuned` is our own preset.
FIGURES = {
    "todm": {
        "9": ["learning", "total_cost"],
        **{number: ["learning"] for number in "45678"},
        "10": ["total_cost", "cost"],
        "11": ["total_cost", "offloaded_share"],
        "12a": ["total_cost"],
        "12b": ["total_cost"],
        "tuned": ["learning"],
    },
    "nlddpg": {
        "6": ["learning"],
        "7": ["total_cost"],
        "4": ["learning"],
        "5": ["learning"],
        "8": ["total_cost"],
        "9": ["total_cost"],
        "tuned": ["learning"],
    },
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paper", choices=FIGURES)
    parser.add_argument("figures", nargs="*", help="By default all.")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--work", type=Path, default=Path("studies/papers"))
    args = parser.parse_args()
    for number in args.figures or FIGURES[args.paper]:
        name, shared = f"{args.paper}-{number}", args.work / args.paper
        # In one folder, so that a training which several figures show is run once.
        print(vecsim.sweep(name, out=shared, jobs=args.jobs, force=True), flush=True)
        folder = shutil.copytree(shared, args.work / name, dirs_exist_ok=True)
        publish(name, Path(folder), FIGURES[args.paper][number])


def publish(name: str, folder: Path, figures: list[str]) -> None:
    result = vecsim.load_study(folder)
    (PAPERS / "results").mkdir(parents=True, exist_ok=True)
    shutil.copy(folder / "summary.md", PAPERS / "results" / f"{name}.md")
    for figure in figures:
        picture = result.plot(figure).figure
        picture.savefig(PAPERS / "results" / f"{name}-{figure}.png", dpi=140)  # type: ignore[union-attr]


if __name__ == "__main__":
    main()
