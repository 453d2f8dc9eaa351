"""The command line: arguments and printing only."""

import os


def main() -> None:
    # NumPy's BLAS threads spin at start-up, and vecsim gives them no work.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Arrow's own allocator holds on to about 40 MB that NumPy could have used again.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    from vecsim.cli.app import app

    app(prog_name="vecsim")
