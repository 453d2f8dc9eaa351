"""Baselines for UAVs and sleeping sites."""

from typing import Any

POLICIES: dict[str, Any] = {}
