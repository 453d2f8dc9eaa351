cimport cython

from vecsim.engine.kernel.clock cimport Agenda, Process
from vecsim.engine.parts.part cimport Steps
from vecsim.engine.topology.network cimport Network
from vecsim.engine.topology.vehicle cimport Vehicle

cdef long AWAY, WORLD

cdef class Fleet(Process):
    cdef object _world, _lifecycle
    cdef Network _network
    cdef double _interruption
    cdef list _changes
    @cython.locals(vehicle=Vehicle, rsu=long, previous=long)
    cpdef wake(self)
    cdef _sleep(self)
