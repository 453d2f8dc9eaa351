from vecsim.engine.kernel.clock cimport Agenda, Process
from vecsim.engine.parts.part cimport Part, Steps

cdef long BACKGROUND

cdef class Core(Process):
    cdef public Steps lifecycle
    cdef public long index, parts
    cdef public double free_at, busy_since, busy_before
    cdef public list pool
    cdef bint can_start(self, Part part) except -1
    cpdef accept(self, Part part, double now)
    cpdef cancel(self, Part part, double now)
    cdef double busy_time(self, double now) except? -1
    cdef double used_time(self, double now) except? -1
    cpdef count_out(self, double now)
    cdef hand_on(self, Part part, double now)
    cdef log(self, Part part, long incident, double now)
