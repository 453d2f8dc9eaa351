cimport cython

from vecsim.model.radio cimport LinkBudget, RateCurve
from vecsim.world.propagation.fading cimport Fades
from vecsim.world.propagation.shadowing cimport Shadowing
from vecsim.world.propagation.signal_source cimport SignalSource

cdef class StationChannel(SignalSource):
    cpdef double signal_at(self, long station, long long vehicle, double time, double x, double y, double driven) except? -1
    cpdef double signal(self, long station, long vehicle, double time) except? -1
    cpdef put(self, double x, double y)
    cpdef blocked(self, senders)

cdef class FixedChannel(StationChannel):
    cdef double _rate
    cpdef double signal(self, long station, long vehicle, double time) except? -1
    cpdef double signal_at(self, long station, long long vehicle, double time, double x, double y, double driven) except? -1

cdef class RadioChannel(StationChannel):
    cdef LinkBudget _budget
    cdef Shadowing _shadowing
    cdef Fades _fades
    cdef object _x, _y, _rise, _blockage, _key
    cdef list _stations
    cdef double _slot, _when_blocked
    cpdef blocked(self, senders)
    cpdef snr(self, senders, station)
    @cython.locals(station_x=double, station_y=double, rise=double, snr=double)
    cdef double snr_at(self, long station, long long vehicle, double time, double x, double y, double driven) except? -1
    @cython.locals(snr=double)
    cpdef double signal_at(self, long station, long long vehicle, double time, double x, double y, double driven) except? -1
