"""A model of the user's own, which a scenario knows only by its registered name."""

import inspect
import json
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from vecsim.errors import ScenarioError
from vecsim.plugins import model_named
from vecsim.scenario.fields import Section, setting
from vecsim.scenario.overrides import typed


class Custom(Section):
    """A model of your own."""

    kind: Literal["custom"] = "custom"
    name: str = setting(
        description="The name under which the model was given to `vecsim.register`."
    )
    settings: dict[str, Any] = setting({}, description="The keyword arguments for the model.")

    def __hash__(self) -> int:
        return hash((self.name, json.dumps(self.settings, default=repr, sort_keys=True)))

    def build(self, role: str, *given: Any) -> Any:
        factory, settings = model_named(role, self.name), typed(self.settings)
        try:
            inspect.signature(factory).bind(*given, **settings)
        except TypeError as error:
            raise ScenarioError(
                f"the {role} model '{self.name}': {error}; check its settings."
            ) from None
        return factory(*given, **settings)


NamedCustom = Annotated[Custom, BeforeValidator(lambda v: {"name": v} if isinstance(v, str) else v)]
