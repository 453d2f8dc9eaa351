"""Which link a transfer takes, when its vehicle has moved on since the decision."""

import pytest
from pytest import approx

import vecsim
from tests.helpers import CELLULAR, driving


def remote_parts(scenario, policy="edge"):
    parts = vecsim.run(scenario, policy).trace.table("parts").to_pandas()
    return parts.query("part == 'remote'").sort_values("task")


def test_a_result_returns_through_the_rsu_that_serves_its_vehicle_by_then():
    # Up through RSU 0 by 1 s, and computed by 7 s, when the vehicle is at RSU 1. The 10 Mbit of
    # the result take 0.01 + 0.1 s on the hop to that RSU, and 1 s down.
    [part] = remote_parts(driving(job__cycles=12e9, job__result=1e7)).itertuples()
    assert (part.uplink, part.node, part.downlink) == (0, 0, 1)
    assert (part.computed, part.returned, part.ended) == approx((7, 7.11, 8.11))


def test_a_serial_upload_takes_the_rsu_of_its_turn_and_keeps_its_server():
    # The first upload takes 6 s, and 0.25 s for the handoff at 5 s. The second then goes through
    # RSU 1, and takes 0.01 + 0.6 s on the hop to server 0.
    twice = {"job__arrivals": {"at": [0, 0]}, "job__size": 6e7}
    parts = remote_parts(driving(**twice, vehicles__uploads="serial"))
    assert (parts.uplink.tolist(), parts.node.tolist()) == ([0, 1], [0, 0])
    assert parts.uploaded.tolist() == approx([6.25, 12.25])
    assert parts.queued.tolist() == approx([6.86, 12.86])


@pytest.mark.parametrize(
    ("uploads", "links", "uploaded"),
    [("serial", [-2, 0], [6, 9]), ("parallel", [-2, -2], [12, 12])],
)
def test_an_upload_that_waits_out_of_coverage_is_not_bound_to_the_cellular_link(
    uploads, links, uploaded
):
    # Coverage begins at 5 s. The 30 Mbit take 6 s alone on the cellular link, and 3 s at the RSU.
    scenario = driving(
        sites=[[150, 0]],
        job__arrivals={"at": [0, 0]},
        job__size=3e7,
        vehicles__uploads=uploads,
        cellular=CELLULAR,
        cloud={"via": "rsu"},
    )
    parts = remote_parts(scenario, "cloud")
    assert (parts.uplink.tolist(), parts.uploaded.tolist()) == (links, approx(uploaded))
