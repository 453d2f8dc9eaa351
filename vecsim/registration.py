"""Making `vecsim/Offload-v0` known to Gymnasium, without the 0.1 s that importing it costs."""

import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType


def register_with_gymnasium() -> None:
    """Now if it is imported already, or else as soon as it is."""
    if gymnasium := sys.modules.get("gymnasium"):
        _register(gymnasium)
    else:
        sys.meta_path.insert(0, _Watch())


def _register(gymnasium: ModuleType) -> None:
    gymnasium.register("vecsim/Offload-v0", "vecsim.env.offload:OffloadEnv")


class _Watch:
    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name) if name == "gymnasium" else None
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_register(module: ModuleType) -> None:
                execute(module)
                _register(module)

            spec.loader.exec_module = execute_and_register  # type: ignore[method-assign]
        return spec
