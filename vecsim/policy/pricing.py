"""What a task pays for congestion, and what delay, energy and a miss are worth to it."""

from vecsim.model.cost import CostModel
from vecsim.policy.forecast import Forecast, TaskOptions
from vecsim.policy.quote_table import Tolls

_STRANDED = 10.0  # how much dearer a CPU is if its next tasks, too, can run nowhere else


class Pricing:
    """What is the same in all quotes of a task. The three prices are those of `Priced`.

    The three worths are what one more second, one more joule and a miss add to the task's cost.
    `vehicle_charge` is for each second of its vehicle's CPU. If it `weighs`, uploads are taken to
    have the weights of `Quote.best_weight`, and otherwise equal ones.
    """

    def __init__(
        self,
        forecast: Forecast,
        link_price: float,
        server_price: float,
        vehicle_price: float,
        tolls: Tolls,
        weighs: bool,
    ) -> None:
        self.model: CostModel = forecast.model
        self._tasks, self.slot, self.weighs = forecast.task_table, forecast.rules.slot, weighs
        unit = forecast.rules.price_unit
        self.link_price, self.server_price = unit * link_price, unit * server_price
        self.link_tolls = [unit * each for each in tolls.links]
        self.server_tolls = [unit * each for each in tolls.servers]
        typical = forecast.rules.typical
        self._vehicle_price = unit * vehicle_price * typical.rate * typical.cycles
        self.vehicle_charge = self.delay_worth = self.energy_worth = self.miss_worth = 0.0

    def consider(self, task: TaskOptions) -> None:
        """Let later quotes be those of this task."""
        model, own = self.model, task.on_board
        self.vehicle_charge = _STRANDED * self._vehicle_price / task.cpu
        for candidate in task.remote:
            if candidate.reachable:
                self.vehicle_charge = self._vehicle_price / task.cpu
        if not model.is_registered:
            self.delay_worth, self.energy_worth = model.delay_weight, model.energy_weight
            self.miss_worth = model.miss_penalty
            return
        model.consider(self._tasks, task.row)
        seconds = min(own.compute, max(task.time_left, 0.0)) / 2.0 + 1e-6
        joules = own.server.power * seconds + 1e-9
        usual = model.cost_of(seconds, joules, False)
        self.delay_worth = (model.cost_of(1.5 * seconds, joules, False) - usual) / (seconds / 2.0)
        self.energy_worth = (model.cost_of(seconds, 1.5 * joules, False) - usual) / (joules / 2.0)
        self.miss_worth = model.cost_of(seconds, joules, True) - usual
