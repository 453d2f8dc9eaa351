"""How the senders' powers and weights set what another cell hears."""

import math

import pytest
from pytest import approx

import vecsim
from tests.helpers import simple

# At the full power of 1 W, SNR = 30,000 / distance^2.
RADIO = {
    **{"kind": "log_distance", "bandwidth": 1e6, "power": 1, "gain": 3e4, "noise": 1},
    **{"station_height": 0, "vehicle_height": 0},
}


@pytest.mark.parametrize(
    ("power", "weight", "heard"),
    [
        (1, 1, (0.75 + 0.1875) / 2),
        (0.5, 1, (0.5 * 0.75 + 0.1875) / 2),
        (1, 3, (3 * 0.75 + 0.1875) / 4),
        (0.5, 3, (3 * 0.5 * 0.75 + 0.1875) / 4),
    ],
)
def test_a_sender_disturbs_by_its_power_and_its_share_of_the_airtime(power, weight, heard):
    # Vehicle 0 sends 1 Mbit to RSU 0 at an SNR of 3. The other two send to RSU 1 for far longer,
    # and at full power RSU 0 hears them at 0.75 and 0.1875. The power and weight are vehicle 1's.
    scenario = simple(
        sites=[[0, 0], [300, 0]],
        parked=[[100, 0], [200, 0], [400, 0]],
        rsus__link=RADIO,
        rsus__interference={"reuse": 1},
    )
    decision = vecsim.Decision(vecsim.EDGE, [0.1, 1, 1], power=[1, power, 1], weight=[1, weight, 1])
    parts = vecsim.run(scenario, lambda obs: decision).trace.table("parts").to_pandas()
    [uploaded] = parts.query("task == 0 and part == 'remote'").uploaded
    assert uploaded == approx(1 / math.log2(1 + 3 / (1 + heard)))
