"""The user's own feature in the stored runs."""

import vecsim


class Toll(vecsim.Feature):
    count = 0

    def part_ended(self, part, now):
        if part.target >= 0:
            self.count += 1
            self.sim.charge("toll", 0.01)
            self.record(task=part.task.id, server=part.target)

    def figures(self):
        return {"parts": self.count}
