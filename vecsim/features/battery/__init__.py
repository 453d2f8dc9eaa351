"""Batteries on vehicles, and the energy that they harvest."""

from vecsim.declarations import Declaration, Figure, Levels

DECLARATION = Declaration(
    title="Batteries",
    label="battery",
    feature="Batteries",
    is_on=lambda scenario: scenario.vehicles.battery,
    figures=dict.fromkeys(("initial", "harvested", "spent", "spilt", "final"), Figure("J")),
    charts={
        "battery": Levels(
            title="Batteries",
            label="energy in a vehicle's battery (J)",
            lines={"mean": "mean_level"},
            lowest={"lowest": "least_level"},
            note="At each boundary, before its tasks start.",
            if_empty="No vehicle had one.",
        )
    },
    has_control=False,
)
