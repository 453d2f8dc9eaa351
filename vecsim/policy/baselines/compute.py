"""Baselines for dividing a server's CPU."""

from typing import Any

POLICIES: dict[str, Any] = {}
