cimport cython

from vecsim.model.radio cimport Numbers
from vecsim.world.hashing cimport Hash, HashedTable, Hashes

cdef Hash _LAST

@cython.final
cdef class Shadowing:
    cdef double _knots_per_metre
    cdef HashedTable _table
    @cython.locals(knot=Hash, ahead=Hash, walk=Hash)
    cpdef double gain(self, Hash vehicle, long station, double driven) except? -1

cdef Hashes _place(Hashes walk, Hashes knot)
cdef Numbers _blend(Numbers level_behind, Numbers level_ahead, Numbers ahead)
