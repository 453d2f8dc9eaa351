"""The power of sites, and servers that sleep."""

from vecsim.declarations import Declaration, Figure, States

DECLARATION = Declaration(
    title="Sites",
    label="power",
    feature="Sleep",
    is_on=lambda scenario: any(each.power for each in scenario.site_servers),
    figures={"energy": Figure("J", "lower"), "asleep": Figure("%")},
    charts={
        "sleep": States(
            title="Sleeping servers",
            label="time asleep (%)",
            column="state",
            state="asleep",
            if_empty="None slept.",
        )
    },
    energy_of="sites",
)
