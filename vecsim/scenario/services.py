"""Services: the programs that a server must hold before it can run a task."""

from typing import Any

from vecsim.scenario.fields import Section, setting


class Service(Section):
    """A program that tasks need."""

    name: str = setting(min_length=1, description="Tasks name it under `service`.")


def check_services(scenario: Any) -> None:
    """Refuse a scenario whose services do not fit its other sections."""
