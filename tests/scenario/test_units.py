import pytest
from hypothesis import given
from hypothesis import strategies as st

from vecsim.scenario import units


@pytest.mark.parametrize(
    ("dimension", "text", "value"),
    [
        (units.DATA, "90 Mbit", 9e7),
        (units.DATA, "2 MB", 1.6e7),
        (units.DATA, "1 MiB", 8 * 1024 * 1024),
        (units.DATA, "3 KBIT", 3000),
        (units.DATA_RATE, "100 mbps", 1e8),
        (units.DATA_RATE, "2 MBps", 1.6e7),
        (units.SPEED, "36 km/h", 10),
        (units.SPEED, "50 ft/s", 15.24),
        (units.LENGTH, "5280 ft", 1609.344),
        (units.TIME, "700ms", 0.7),
        (units.TIME, "1,5 s", 1.5),
        (units.TIME, "2 min", 120),
        (units.FREQUENCY, "1e9", 1e9),
        (units.FREQUENCY, "2\N{NO-BREAK SPACE}ghz", 2e9),
        (units.EVENT_RATE, "1800/h", 0.5),
        (units.POWER, "30 dBm", 1),
        (units.POWER, "\N{MINUS SIGN}100 dBm", 1e-13),
        (units.GAIN, "-50 dB", 1e-5),
        (units.NUMBER, "010", 10),
        (units.ENERGY, "1 Mj", 1e6),
        (units.ENERGY, "1 mj", 1e-3),
    ],
)
def test_quantities_are_read_into_si(dimension, text, value):
    assert dimension.parse(text) == pytest.approx(value, rel=1e-12)


@pytest.mark.parametrize(
    ("dimension", "text", "message"),
    [
        (units.DATA, "5 mb", "Mbit or MB"),
        (units.DATA, "5 Mb", "Mbit or MB"),
        (units.DATA_RATE, "5 Mb/s", "Mbit/s or MB/s"),
        (units.DATA, "5 GHz", "not a unit for an amount of data"),
        (units.DATA, "1,000 bit", "1000 or 1.000"),
        (units.POWER, "2 MW", "not a unit"),
        (units.TIME, "1:30", "not a unit"),
        (units.TIME, ".nan", "not a time"),
        (units.TIME, float("nan"), "out of range"),
        (units.TIME, "1e999", "out of range"),
        (units.TIME, True, "not a time"),
    ],
)
def test_doubtful_quantities_are_refused(dimension, text, message):
    with pytest.raises(ValueError, match=message):
        dimension.parse(text)


@given(st.text("0123456789.,e-_ sMbB/dm", max_size=10))
def test_any_text_gives_a_number_or_a_value_error(text):
    for dimension in units.TIME, units.DATA, units.POWER:
        try:
            assert abs(dimension.parse(text)) <= 1e30
        except ValueError as error:
            assert "write" in str(error)
