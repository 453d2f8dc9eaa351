cimport cython

from vecsim.world.hashing cimport Hash, HashedTable

cdef Hash _LAST
cdef double INSTANT

@cython.final
cdef class Fades:
    cdef double _interval
    cdef HashedTable _table
    @cython.locals(tick=Hash)
    cpdef double gain(self, Hash vehicle, long station, double time) except? -1
