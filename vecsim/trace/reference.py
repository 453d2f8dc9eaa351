"""What the tables of a trace hold."""

from vecsim.trace.storage import schema


def trace_columns() -> dict[str, dict[str, schema.Column]]:
    """By table and by name, each column of a trace, with its `unit`, `meaning` and `type`."""
    tables = {"tasks": schema.TABLES["tasks"], "events": schema.EVENTS, "slots": schema.SLOTS}
    return {name: dict(columns) for name, columns in {**tables, **schema.TABLES}.items()}
