cimport cython

ctypedef fused Numbers:
    double
    object

cdef Numbers _path_snr(LinkBudget budget, Numbers dx, Numbers dy)

@cython.final
cdef class LinkBudget:
    cdef double snr_at_1m, falloff, height_squared
    cpdef double snr(self, double dx, double dy) except? -1

cdef class RateCurve:
    cdef public double power
    cpdef double rate(self, double signal, double band) except? -1

cdef class SnrCurve(RateCurve):
    cdef double _per_nat, _most
    cdef bint _noise_is_fixed
    @cython.locals(nats=double)
    cpdef double rate(self, double signal, double band) except? -1
