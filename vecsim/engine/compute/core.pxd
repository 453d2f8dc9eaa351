from vecsim.engine.kernel.clock cimport Agenda, Process
from vecsim.engine.parts.part cimport Part, Steps

cdef class Core(Process):
    cdef public Steps lifecycle
    cdef public long index, parts
    cdef public double free_at
    cdef public list pool
    cpdef accept(self, Part part, double now)
    cpdef cancel(self, Part part, double now)
    cpdef count_out(self)
