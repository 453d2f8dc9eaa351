cimport cython

from vecsim.engine.compute.core cimport Core
from vecsim.engine.kernel.clock cimport Agenda
from vecsim.engine.kernel.fair_share cimport FairShare, Flow
from vecsim.engine.parts.part cimport Part, Steps

cdef double _FULL, _REPLANNED_AFTER

cdef class ReservedCore(Core):
    cdef FairShare _running
    cdef object _waiting
    cdef double _reserved, _changed, _used, _last_start, _planned_share, _last_end
    cdef list _planned
    cdef long _cancelled
    cdef bint can_start(self, Part part) except -1
    cpdef accept(self, Part part, double now)
    cpdef cancel(self, Part part, double now)
    cdef complete(self, Part part, double now)
    cdef double used_time(self, double now) except? -1
    cdef _claim(self, double share, double now)
    cdef _start(self, Part part, double now)
    @cython.locals(part=Part)
    cdef _go_on(self, double now)
    @cython.locals(start=double, end=double, freed=double, share=double)
    cdef _plan(self, Part part, double now)
    @cython.locals(part=Part)
    cdef _replan(self, double now)

cdef class _Running(FairShare):
    cdef ReservedCore _core
    cpdef finished(self, Flow flow, double now)

cdef double _share(Part part) except? -1
