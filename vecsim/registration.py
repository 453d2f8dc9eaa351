"""Making `vecsim/Offload-v0` known to Gymnasium.

Gymnasium has no entry points, and expects a package to register as it is imported. Only the command
line puts that off, until it is about to run code that may ask for the environment.
"""

import sys
from pathlib import PurePath

_ID = "vecsim/Offload-v0"


def register_with_gymnasium() -> None:
    """Import Gymnasium, and add the environment to its registry unless it is there."""
    import gymnasium

    if _ID not in gymnasium.registry:
        gymnasium.register(_ID, "vecsim.env.offload:OffloadEnv")


def is_command_line() -> bool:
    """Whether this process was started as `vecsim` or as `python -m vecsim`."""
    # While Python imports the package of `-m`, only the original arguments name it.
    program = sys.orig_argv[-len(sys.argv) :][:1]
    return any(PurePath(each).name in ("vecsim", "vecsim.exe") for each in program)
