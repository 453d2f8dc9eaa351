"""vecsim: a discrete-event simulator of vehicular edge computing.

The public names are listed in `__init__.pyi`. Each is imported on first use, so that
`import vecsim` and `vecsim --help` are quick.
"""

import lazy_loader

from vecsim.registration import is_command_line, register_with_gymnasium
from vecsim.version import ENGINE, VERSION

__version__, __engine__ = VERSION, ENGINE
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

if not is_command_line():
    register_with_gymnasium()
