"""All the files that a scenario's runs read."""

from pathlib import Path

from vecsim.formats.data import companions
from vecsim.scenario.scenario import Scenario
from vecsim.scenario.vehicles import Sumo


def files_read(scenario: Scenario) -> dict[str, Path]:
    """Those that it names, by their keys; and those that go with one, by its key and a number."""
    files = scenario.input_files
    for key, path in list(files.items()):
        if key == "vehicles.mobility.path" and isinstance(scenario.vehicles.mobility, Sumo):
            from vecsim.formats.sumo_project import read_sumo_project

            more = read_sumo_project(path).all_files()
        else:
            more = companions(path)
        files |= {f"{key}.{number}": each for number, each in enumerate(more, 1)}
    return files
