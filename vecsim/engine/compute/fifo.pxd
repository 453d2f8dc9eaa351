cimport cython

from vecsim.engine.compute.core cimport Core
from vecsim.engine.kernel.clock cimport Agenda
from vecsim.engine.parts.part cimport Part, Steps

cdef long COMPLETION

cdef class FifoCore(Core):
    cdef public Part running
    cdef object _waiting
    cpdef accept(self, Part part, double now)
    cpdef cancel(self, Part part, double now)
    cpdef wake(self)
    cdef start(self, Part part, double now)
    @cython.locals(part=Part)
    cdef start_next(self, double now)
