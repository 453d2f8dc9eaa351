import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=int(os.environ.get("VECSIM_EXAMPLES", 60)),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def reference():
    """A folder with real maps and traces in `data/`, and scenarios that use them."""
    if not (folder := os.environ.get("VECSIM_REFERENCE")):
        pytest.skip("VECSIM_REFERENCE is not set")
    return Path(folder)
