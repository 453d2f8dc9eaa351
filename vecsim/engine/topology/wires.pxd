cimport cython

from vecsim.engine.kernel.clock cimport Agenda, Timer
from vecsim.engine.kernel.fair_share cimport FairShare, Flow

cdef double inf
cdef long COMPLETION

cdef class Wire(FairShare):
    cpdef finished(self, Flow flow, double now)

@cython.final
cdef class Transfer(Flow):
    cdef Agenda _clock
    cdef list _legs
    cdef double _bits, _leg_ends
    cdef object _arrived, _subject
    cdef Py_ssize_t _leg
    cdef Wire _wire
    @cython.locals(wire=Wire)
    cpdef go_on(self, object _, double now)
    cpdef sent(self, double now)
    cpdef cancel(self, object part, double now)
    @cython.locals(wire=Wire, end=double)
    cpdef double time_left(self, double now) except? -1
    cdef _end_leg_at(self, double time)

@cython.final
cdef class Wires:
    cdef Agenda _clock
    cdef object _routes
    cdef public bint shared
    cdef dict _wires
    cpdef Transfer send(self, long start, long end, object path, double bits, object arrived, object subject, double now)
    @cython.locals(wire=Wire)
    cpdef long transfers(self, long start, long end) except -1
    @cython.locals(wire=Wire)
    cdef Wire _wire(self, long start, long end)
