"""Baselines for queues and batteries."""

from typing import Any

POLICIES: dict[str, Any] = {}
