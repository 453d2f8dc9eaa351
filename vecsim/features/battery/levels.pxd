cimport cython

cdef double _ENOUGH, _NEGLIGIBLE

@cython.final
cdef class Levels:
    cdef object _spec, _series, _capacities, _initials, _harvests, _vehicle
    cdef public dict rows
    cdef public object level, capacity
    cdef double[::1] _level, _capacity
    cdef public double initial, harvested, spent, spilt, set_aside
    cpdef long row_of(self, long long vehicle) except -2
    cpdef bint covers(self, long row, double energy) except -1
    cpdef reserve(self, long row, double energy)
    @cython.locals(level=double)
    cpdef settle(self, long row, double reserved, double spent)
    cpdef double level_of(self, long row) except? -1
    cdef _set_level(self, long row, double level)
