cimport cython

from vecsim.engine.parts.assignment cimport Assignment
from vecsim.engine.parts.part cimport Part
from vecsim.engine.parts.task cimport Task
from vecsim.engine.tasks.lifecycle cimport PartLifecycle
from vecsim.engine.topology.access_point cimport AccessPoint
from vecsim.engine.topology.vehicle cimport Vehicle
from vecsim.world.propagation.signal_source cimport SignalSource

@cython.final
cdef class WaitingTask:
    cdef public Task task
    cdef public tuple facts
    cdef public double size, cycles, result, away, path_cycles, portion
    cdef public long subtask, pieces
    cdef public bint admitted
    cdef public object place
    cdef public Part stand_in

@cython.final
cdef class WaitingTasks:
    cdef object _world
    cdef PartLifecycle _lifecycle
    cdef public dict rows
    cdef public long expected
    cpdef add(self, WaitingTask row)
    @cython.locals(vehicle=Vehicle)
    cpdef hold(self, WaitingTask row, Assignment assignment)
    cpdef bint still_waits(self, WaitingTask row) except -1
    cpdef release(self, WaitingTask row)
    @cython.locals(vehicle=Vehicle, channel=SignalSource, created=double, deadline=double)
    cdef tuple _as_seen(self, WaitingTask row, double now)

cdef tuple _rate_and_snr(AccessPoint point, long vehicle, double now)
