cimport cython

from vecsim.features.battery.levels cimport Levels
from vecsim.engine.kernel.clock cimport Alarm
from vecsim.engine.parts.assignment cimport Assignment
from vecsim.engine.parts.part cimport Part
from vecsim.engine.radio.link cimport Link
from vecsim.engine.tasks.lifecycle cimport PartLifecycle

cdef double inf, INSTANT, _NEGLIGIBLE
cdef long COMPLETION

cdef class Drawing

cdef class _Watch(Alarm):
    cdef Drawing drawing
    cdef long row
    cdef dict uploads
    cdef double watts, covered_until
    cdef ring(self)

@cython.final
cdef class Drawing:
    cdef public PartLifecycle lifecycle
    cdef public dict set_aside
    cdef Levels _levels
    cdef double _transmit_power, _next_boundary
    cdef dict _watches, _stalled
    cdef double spent_on(self, Part part, double airtime) except? -1
    @cython.locals(watch=_Watch, link=Link)
    cpdef on_air(self, Part part, double now)
    @cython.locals(watch=_Watch)
    cdef plan(self, long row, double now)
    @cython.locals(watch=_Watch, part=Part, link=Link, airtime=double, bits=double, rate=double, spare=double, nothing=double)
    cpdef update(self, long row, double now)
    cpdef end_slot(self, double now, double next_boundary)
    @cython.locals(part=Part, needed=double)
    cpdef resume(self, double now)
    cdef _include(self, _Watch watch, Part part, double spare, double now)
    @cython.locals(spare=double)
    cdef double _draw(self, Part part, long row, double airtime) except? -1
    cdef _set_more_aside(self, Part part, long row, double energy)
    cdef double _watts(self, Part part) except? -1
