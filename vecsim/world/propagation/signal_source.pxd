from vecsim.model.radio cimport RateCurve
from vecsim.world.mobility.locator cimport Locator

cdef class SignalSource:
    cdef public RateCurve curve
    cdef public bint varies
    cdef public object motion
    cdef Locator _locator
    cpdef Locator locate(self, long vehicle, double time)
    cpdef double signal(self, long station, long vehicle, double time) except? -1
