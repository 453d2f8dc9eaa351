cimport cython

from vecsim.engine.compute.fifo cimport FifoCore
from vecsim.engine.kernel.clock cimport Agenda
from vecsim.engine.parts.part cimport Part, Steps

cdef class OrderedCore(FifoCore):
    cdef object _order
    cdef tuple _on_core
    cdef bint _preempts
    cdef list _heap
    cdef long long _arrivals
    cdef dict _interrupted
    cpdef accept(self, Part part, double now)
    cpdef cancel(self, Part part, double now)
    @cython.locals(part=Part)
    cdef start_next(self, double now)
    cdef double _take_up(self, Part part, double now) except? -1
