cimport cython

from vecsim.engine.kernel.clock cimport Agenda, Process
from vecsim.engine.parts.part cimport Part, Steps
from vecsim.engine.topology.wires cimport Wires

cdef double inf
cdef long COMPLETION

cdef class BackhaulLink(Process):
    cdef Steps _lifecycle
    cdef Wires _wires
    cdef bint _outward
    cdef list _in_transit
    cdef long long _sent
    cpdef carry(self, Part part, long node, object path, double bits, double now)
    cpdef send(self, Part part, double arrival)
    @cython.locals(part=Part, now=double)
    cpdef wake(self)
