"""The tables of an observation that describe UAVs and sleeping sites."""

from typing import Annotated

from vecsim.columns import Array, Column, Table, flag, whole


class UavTable(Table):
    """`obs.features["uavs"]` has a row for each UAV."""

    rsu: Annotated[Array, whole("Its number as an RSU, and its row in `obs.servers`.")]
    x: Annotated[Array, Column("m", "Its position, to the east.")]
    y: Annotated[Array, Column("m", "Its position, to the north.")]
    vx: Annotated[Array, Column("m/s", "Its velocity to the east.")]
    vy: Annotated[Array, Column("m/s", "Its velocity to the north.")]
    speed: Annotated[Array, Column("m/s", "The fastest that it can fly.")]
    power: Annotated[Array, Column("W", "What its flight takes at present.")]
    battery: Annotated[Array, Column("J", "What is left; inf if it has no battery.")]
    flying: Annotated[Array, flag("False once its battery is empty.")]


class SleepTable(Table):
    """`obs.features["sleep"]` has a row for each row of `obs.servers`."""

    asleep: Annotated[Array, flag("Whether the server sleeps.")]
    waking: Annotated[Array, flag("Whether it is on its way from asleep to awake.")]
    time_to_wake: Annotated[Array, Column("s", "How long a part that arrived now would be held.")]
    idle_time: Annotated[
        Array,
        Column("s", "The time since the server woke, or since its last slot with work ended."),
    ]
    energy: Annotated[Array, Column("J", "What the site has drawn so far.")]
