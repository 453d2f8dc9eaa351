cimport cython

cdef long long _PAIRS

@cython.final
cdef class Walls:
    cdef double _cell, _left, _bottom
    cdef long _columns, _rows
    cdef const double[::1] _table
    cdef const long long[::1] _first
    cdef int[::1] _last_wall
    @cython.locals(column=long, last=long, step=long, low=long, high=long, wall=cython.longlong, memory=cython.longlong, entry=double, leaving=double)
    cpdef bint hide(self, double x, double y, double z, double far_x, double far_y, double far_z, long host=*, long long pair=*) except -1
    @cython.locals(at=cython.longlong, in_front=bint)
    cdef bint _meets(self, long long wall, double x, double y, double z, double dx, double dy, double dz, long host) except -1

@cython.locals(index=long)
cdef long _index(double place, long count) noexcept
