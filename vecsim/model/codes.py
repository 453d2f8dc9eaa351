"""The small integers that stand for targets, links and outcomes in arrays."""

# Targets. A server's index (0, 1, ...) is a target too.
EDGE = -1  # the server at the RSU that serves the vehicle
CLOUD = -2
V2V = -3  # a nearby vehicle
LOCAL = -4
HOLD = -5  # nowhere yet: ask again at the next boundary

# What a vehicle or a transfer is attached to, if not to an RSU's index.
NO_RSU = -1
CELLULAR = -2
AWAY = -3  # the vehicle is not on the map
SIDELINK = -3  # the transfer goes straight to another vehicle

OUTCOMES = ("on_time", "late", "dropped", "left", "unfinished", "declined")
ON_TIME, LATE, DROPPED, LEFT, UNFINISHED, DECLINED = range(len(OUTCOMES))
RETRIED = -1  # the fate of a part that failed and was started again, which leaves its task open

# Rare events in the life of a part, which are logged one by one.
INCIDENTS = ("handoff", "paused", "resumed", "preempted", "continued")
HANDOFF, PAUSED, RESUMED, PREEMPTED, CONTINUED = range(len(INCIDENTS))

FIRST_PARKED = 10**9  # the number of the first of `v2v.parked`

# A piece of a task numbers its local part, its remote part, and then that one's retries.
FIRST_RETRY, NUMBERS_OF_A_PIECE = 2, 4
