cimport cython

from vecsim.engine.compute.server cimport Server
from vecsim.features.battery.drawing cimport Drawing
from vecsim.features.battery.levels cimport Levels
from vecsim.engine.parts.assignment cimport Assignment
from vecsim.engine.parts.part cimport Part
from vecsim.engine.radio.link cimport Link
from vecsim.engine.tasks.dispatch cimport Dispatcher
from vecsim.engine.topology.access_point cimport AccessPoint
from vecsim.engine.topology.network cimport Network
from vecsim.engine.topology.vehicle cimport Vehicle
from vecsim.model.cost cimport CostModel

cdef double inf, SHARE_TOLERANCE
cdef long CELLULAR, HOLD, LOCAL, V2V, NO_BATTERY

@cython.final
cdef class Spending:
    cdef Levels _levels
    cdef Dispatcher _dispatcher
    cdef Network _network
    cdef CostModel _model
    cdef double _slot
    cdef public list refused
    cdef Drawing _drawing
    cdef dict _for_computing, _waits
    @cython.locals(
        each=Assignment, vehicle=Vehicle, server=Server, promised=dict, share=double, cpu=double,
        own=double, helped=double, own_total=double, helped_total=double, own_row=long, helper_row=long
    )
    cpdef hold_uncovered(self, list assignments, double now)
    cpdef part_created(self, Part part, double now)
    @cython.locals(energy=double)
    cpdef bint covers(self, Part part, double now) except -1
    @cython.locals(energy=double)
    cpdef reserve(self, Part part, double rate, double now)
    @cython.locals(airtime=double, seconds=double)
    cpdef settle(self, Part part, double now)
    cpdef part_ended(self, Part part, double now)
    cdef _set_aside(self, long row, double energy, double now)
    cdef bint _stands_in(self, Part part) except -1
    cdef _hold(self, Assignment assignment, double now)
    @cython.locals(
        vehicle=Vehicle, point=AccessPoint, link=Link, bits=double, full=double, noise=double,
        power=double, signal=double
    )
    cdef double _upload_energy(self, Assignment assignment, long target, double rate, double now) except? -1
    cdef long _computing_row(self, Part part) except -2
    @cython.locals(vehicle=Vehicle)
    cdef double _power(self, Part part) except? -1
    cdef double _own_power(self, double cpu, double full_speed) except? -1
    cdef double _helper_power(self, double cpu) except? -1

cdef list _in_order_of_dispatch(list assignments)
cdef long _subtask(Assignment assignment) except -2
cdef double _remote_share(Assignment assignment) except? -1
