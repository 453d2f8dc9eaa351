cimport cython

ctypedef fused Numbers:
    double
    object

cdef class LinkBudget:
    cdef double _snr_at_1m, _falloff
    cdef Numbers snr(self, Numbers dx, Numbers dy, Numbers dz)

cdef class RateCurve:
    cdef public double power, noise_share, enough_snr
    cdef public bint noise_is_fixed
    cpdef double rate(self, double signal, double band) except? -1

cdef class ScaledCurve(RateCurve):
    cdef RateCurve _whole
    cdef double _band, _gain
    cpdef double rate(self, double signal, double band) except? -1

cdef class SnrCurve(RateCurve):
    cdef double _per_nat, _most
    @cython.locals(nats=double)
    cpdef double rate(self, double signal, double band) except? -1
