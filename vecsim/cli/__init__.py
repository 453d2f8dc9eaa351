"""The command line: arguments and printing only."""

import gc
import os


def main() -> None:
    # NumPy's BLAS threads spin at start-up, and vecsim gives them no work.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Arrow's own allocator holds on to about 40 MB that NumPy could have used again.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # Once glibc has seen a chunk this large freed, it stops handing each block's arrays back to
    # the system, only to fault them in again.
    bytes(16_000_000)
    gc.set_threshold(50_000)  # imports make many objects and no garbage
    from vecsim.cli.app import app

    app(prog_name="vecsim")
