cimport cython

from vecsim.engine.compute.server cimport Server
from vecsim.engine.kernel.clock cimport Agenda
from vecsim.engine.parts.part cimport Steps
from vecsim.engine.parts.task cimport Sender
from vecsim.engine.topology.access_point cimport AccessPoint

cdef long COMPLETION, WORLD, NO_RSU, _RECONNECTS, _MOVES, _LEAVES

cdef class Vehicle(Sender):
    cdef Steps _lifecycle
    cdef public double cpu, silent_until
    cdef public AccessPoint access_point
    cdef AccessPoint _next_point
    cdef Server _server
    cdef long _news
    cdef double _interruption
    cdef public long rsu, first_rsu
    cpdef Server server(self)
    cpdef double backlog(self, double now) except? -1
    cpdef move_to(self, AccessPoint access_point, double interruption, double now)
    cpdef leave(self, double now)
    cdef await_reconnection(self)
    @cython.locals(handoff=bint)
    cpdef wake(self)
