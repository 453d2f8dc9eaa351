"""The names of Python's arguments in a message, as the command line spells them."""

import re

_OPTIONS = {
    "`out`": "--out",
    "`force=True`": "--force",
    "`fresh=True`": "--fresh",
    "`policy`": "--policy",
    "`policy_settings`": "--policy-set",
    "`jobs`": "--jobs",
    "`scheduler`": "--scheduler",
    "`device`": "--device",
    "`files`": "`files` (--file)",
}
_WITH_A_KEY = {
    "overrides": "--set",
    "vary": "--vary",
    "settings": "--agent-set",
    "policy_settings": "--policy-set",
}
_NAMES = re.compile(rf"{'|'.join(_OPTIONS)}|\b({'|'.join(_WITH_A_KEY)})\['(.*?)'\]")


def as_options(message: str) -> str:
    """Such as `--set duration` for `overrides['duration']`."""
    return _NAMES.sub(
        lambda found: _OPTIONS.get(found[0]) or f"{_WITH_A_KEY[found[1]]} {found[2]}", message
    )
