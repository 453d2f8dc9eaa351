cimport cython

cdef double INSTANT

@cython.final
cdef class Locator:
    cdef object _legs
    cdef const long long[::1] _bounds
    cdef const double[::1] _start, _odometer, _x, _y, _vx, _vy, _speed
    cdef public double x, y, driven, vx, vy
    @cython.locals(leg=Py_ssize_t, last=Py_ssize_t, middle=Py_ssize_t)
    cpdef find(self, long vehicle, double time)
