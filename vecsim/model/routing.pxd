cimport cython

cdef long CELLULAR, CLOUD, NO_RSU

@cython.final
cdef class Routing:
    cdef long _out_of_coverage
    cdef bint _cloud_via_cellular
    cpdef long link(self, long rsu, long target) except? -9
