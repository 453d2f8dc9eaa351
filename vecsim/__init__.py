"""vecsim: a discrete-event simulator of vehicular edge computing.

The public names are listed in `__init__.pyi`. Each is imported on first use, so that
`import vecsim` and `vecsim --help` are quick.
"""

import lazy_loader

from vecsim.registration import register_with_gymnasium
from vecsim.version import VERSION

__version__ = VERSION
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

register_with_gymnasium()
