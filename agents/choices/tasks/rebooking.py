"""Keeping a slot's tasks from all picking the same server.

The networks rate a whole slot at once, and each task's quotes assume that the earlier tasks did
what `priced` would do. Where an earlier task did otherwise, the later ratings are corrected.
"""

from collections import defaultdict

import numpy as np

import vecsim

from ..choice import Options, Picks

_USUAL_SHARE = 0.8


def rebook(q: vecsim.Quotes, options: Options, picks: Picks, unit: float) -> None:
    """Change `picks.row`, task by task. A pick that explores stays. Costs count in `unit`."""
    planned = q.planned.nonzero()[0]
    if (picks.row[:-1] == planned[:-1]).all():
        return
    explores = (picks.row != options.ranked(picks.cost, 1)[:, 0]).tolist()
    work, airtime = _USUAL_SHARE * q.compute, _USUAL_SHARE * q.airtime
    # What one more second of backlog, and one more upload, add to each option's cost.
    by_backlog = (q.server_price * work + q.delay_worth) * (q.target != vecsim.LOCAL) / unit
    by_upload = (q.link_charge + q.delay_worth) * q.crowding * airtime / unit
    columns = picks.cost, q.server, by_backlog, q.link, by_upload, q.room
    rated = list(zip(*(each.tolist() for each in columns), strict=True))
    per_core, firsts = (work / q.cores).tolist(), q.row.searchsorted(np.arange(len(planned) + 1))
    backlog: dict[int, float] = defaultdict(float)  # beyond that of the plan, by server
    parts: dict[int, int] = defaultdict(int)
    uploads: dict[int, int] = defaultdict(int)
    for task, plan in enumerate(planned.tolist()):
        if not explores[task]:
            costs = [
                cost + backlog[server] * per_second + uploads[link] * per_upload
                if parts[server] < room
                else np.inf
                for cost, server, per_second, link, per_upload, room in rated[
                    firsts[task] : firsts[task + 1]
                ]
            ]
            picks.row[task] = firsts[task] + costs.index(min(costs))
        for row, sign in (picks.row[task], 1), (plan, -1):
            backlog[rated[row][1]] += sign * per_core[row]
            parts[rated[row][1]] += sign
            uploads[rated[row][3]] += sign
