cimport cython

from vecsim.world.hashing cimport Hash, HashedTable

cdef Hash _LAST
cdef double e, _STRETCH, _ROOF, _HIGHEST_STATION, _FAR

@cython.final
cdef class Blockers:
    cdef HashedTable _table
    @cython.locals(stretch=Hash, draw=Hash, level=double, gain=double)
    cpdef double gain(self, Hash vehicle, long station, double driven, double distance, double low, double high) except? -1
