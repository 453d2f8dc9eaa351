cimport cython

from vecsim.world.propagation.channel cimport RadioChannel
from vecsim.world.propagation.urban.blockers cimport Blockers
from vecsim.world.propagation.urban.walls cimport Walls

cdef class UrbanChannel(RadioChannel):
    cdef RadioChannel _hidden
    cdef Blockers _blockers
    cdef Walls _walls
    cdef list _hosts
    cdef double _vehicle_height, _moved_x, _moved_y
    cdef bint _has_moved
    cpdef put(self, double x, double y)
    @cython.locals(station_x=double, station_y=double, rise=double, snr=double)
    cdef double snr_at(self, long station, long long vehicle, double time, double x, double y, double driven) except? -1
    @cython.locals(snrs="double[::1]", rows="double[:, ::1]", moves=bint, at=Py_ssize_t, site=long, vehicle=cython.longlong)
    cpdef snr(self, senders, station)
    @cython.locals(flags="unsigned char[::1]", rows="double[:, ::1]", moves=bint, at=Py_ssize_t, site=long, vehicle=cython.longlong)
    cpdef blocked(self, senders)
    @cython.locals(station_x=double, station_y=double, rise=double, host=long)
    cdef bint _is_hidden(self, long station, long long vehicle, double x, double y) except -1
