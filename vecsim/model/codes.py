"""The small integers that stand for targets, links and outcomes in arrays."""

# Targets. A server's index (0, 1, ...) is a target too.
EDGE = -1  # the server at the RSU that serves the vehicle
CLOUD = -2
LOCAL = -3

# What a vehicle or a transfer is attached to, if not to an RSU's index.
NO_RSU = -1
CELLULAR = -2
AWAY = -3  # the vehicle is not on the map

OUTCOMES = ("on_time", "late", "dropped", "left", "unfinished", "declined")
ON_TIME, LATE, DROPPED, LEFT, UNFINISHED, DECLINED = range(len(OUTCOMES))

# Rare events in the life of a transfer, which are logged one by one.
INCIDENTS = ("handoff", "paused", "resumed")
HANDOFF, PAUSED, RESUMED = range(len(INCIDENTS))
