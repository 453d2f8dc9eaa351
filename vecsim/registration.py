"""Making vecsim's environments known to Gymnasium.

Gymnasium has no entry points, and expects a package to register as it is imported. Only the command
line puts that off, until it is about to run code that may ask for the environment.
"""

import sys
from pathlib import PurePath

_ENVIRONMENTS = {
    "vecsim/Task-v0": "vecsim.env.task:TaskEnv",
    "vecsim/Offload-v0": "vecsim.env.offload:OffloadEnv",
}


def register_with_gymnasium() -> None:
    """Import Gymnasium, and add the environments to its registry unless they are there."""
    import gymnasium

    for name, entry_point in _ENVIRONMENTS.items():
        if name not in gymnasium.registry:
            gymnasium.register(name, entry_point)


def is_command_line() -> bool:
    """Whether this process was started as `vecsim` or as `python -m vecsim`."""
    # While Python imports the package of `-m`, only the original arguments name it.
    program = sys.orig_argv[-len(sys.argv) :][:1]
    return any(PurePath(each).name in ("vecsim", "vecsim.exe") for each in program)
