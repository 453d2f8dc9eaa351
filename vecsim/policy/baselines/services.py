"""Baselines for caching and migration."""

from typing import Any

POLICIES: dict[str, Any] = {}
