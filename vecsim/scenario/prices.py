"""What each tier charges for its use."""

from vecsim.scenario.fields import Section, Weight, setting


class LocalTariff(Section):
    """A price in any one currency. Work on board sends no bits."""

    per_cycle: Weight = setting(0, description="The price of each cycle that is computed there.")


class Tariff(LocalTariff):
    """Prices in any one currency."""

    per_bit: Weight = setting(0, description="The price of each bit of input and of output.")


class Prices(Section):
    """A task's price counts in its cost, times `cost.price_weight`."""

    local: LocalTariff = setting({}, description="The prices on the task's own vehicle.")
    edge: Tariff = setting({}, description="The prices on a MEC server.")
    cloud: Tariff = setting({}, description="The prices in the cloud.")
    v2v: Tariff = setting({}, description="The prices on a helper.")
