"""What the clock relies on in SimPy beyond its public API.

`setup.cfg` allows only the releases that pass these tests. They need nothing but SimPy and pytest.
"""

from heapq import heappop, heappush

import simpy
from simpy.events import NORMAL, URGENT


def triggered(env, log, name):
    event = simpy.Event(env)
    event._ok, event._value = True, name
    event.callbacks.append(lambda event: log.append((env.now, event.value)))
    return event


def test_the_queue_is_a_heap_of_time_priority_id_and_event():
    env = simpy.Environment(initial_time=10)
    queue = env._queue
    late, early, tied = env.timeout(5), env.timeout(2), env.timeout(2)
    assert type(queue) is list and (URGENT, NORMAL) == (0, 1)
    assert [heappop(queue) for _ in range(3)] == [
        (12, NORMAL, 1, early),
        (12, NORMAL, 2, tied),
        (15, NORMAL, 0, late),
    ]


def test_the_queue_and_the_counter_stay_the_same_objects():
    env = simpy.Environment()
    queue, counter = env._queue, env._eid
    env.timeout(1)
    env.run(until=2)
    assert env._queue is queue and env._eid is counter


def test_ids_come_from_one_counter():
    env = simpy.Environment()
    assert next(env._eid) == 0
    env.timeout(1)
    assert (env._queue[0][2], next(env._eid)) == (1, 2)


def test_entries_pushed_by_hand_run_by_time_then_priority_then_id():
    env, log = simpy.Environment(), []
    for time, priority, name in (2, 1, "e"), (1, 4, "d"), (1, 1, "a"), (1, 1, "b"), (1, 2, "c"):
        heappush(env._queue, (time, priority, next(env._eid), triggered(env, log, name)))
    assert env.peek() == 1
    env.step()
    assert (log, len(env._queue)) == ([(1, "a")], 4)
    env.run()
    assert log == [(1, "a"), (1, "b"), (1, "c"), (1, "d"), (2, "e")]


def test_now_is_what_the_private_name_holds():
    env = simpy.Environment()
    env._now = 7.5
    env.timeout(1)
    assert (env.now, env.peek()) == (7.5, 8.5)
    env.step()
    assert env._now == 8.5


def test_a_new_process_starts_by_an_urgent_event_at_the_present_time():
    env, log = simpy.Environment(initial_time=3), []

    def process():
        log.append((env.now, "process"))
        yield env.event()

    env.schedule(triggered(env, log, "earlier, but normal"))
    env.process(process())
    assert (log, env._queue[0][:2], len(env._queue)) == ([], (3, URGENT), 2)
    env.run()
    assert log == [(3, "process"), (3, "earlier, but normal")]


def test_run_calls_a_subclass_s_step():
    class Counting(simpy.Environment):
        steps = 0

        def step(self):
            super().step()
            self.steps += 1

    env = Counting()
    env.timeout(1), env.timeout(2)
    env.run()
    assert env.steps == 2
