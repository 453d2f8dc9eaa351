"""RSUs that a policy flies."""

from vecsim.declarations import Declaration, Figure

DECLARATION = Declaration(
    title="UAVs",
    label="UAVs",
    feature="Uavs",
    is_on=lambda scenario: scenario.uavs,
    figures={"energy": Figure("J", "lower"), "distance": Figure("m")},
    energy_of="flight",
    starts_before="channel",
)
