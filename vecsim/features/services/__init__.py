"""Services: caches of shared images, and the copies that belong to one vehicle."""

from vecsim.declarations import Counts, Declaration, Figure

DECLARATION = Declaration(
    title="Services",
    label="services",
    feature="Services",
    is_on=lambda scenario: scenario.services,
    figures={"hit_rate": Figure("%", "higher", short_name="hit_rate")},
    charts={
        "cache": Counts(
            title="Caching and migration",
            label="count so far",
            column="event",
            lines={
                "parts that waited": "wait",
                "parts sent elsewhere": "redirect",
                "fetches": "fetch",
                "evictions": "evict",
                "moves": "move",
            },
            note="Of all servers together. A flat line means that they hold what tasks need.",
            if_empty="No service was fetched or moved.",
        )
    },
)
