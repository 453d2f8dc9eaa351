cimport cython

from vecsim.engine.radio.link cimport Link, Medium

@cython.final
cdef class Crosstalk:
    cdef public Link link
    cdef public list neighbours, places, heard
    @cython.locals(level=double, noise=double, share=double)
    cpdef double noise(self) except? -1
    @cython.locals(cell=Crosstalk, medium=Medium)
    cdef list leaks(self, long vehicle, double power, double now)
    @cython.locals(cell=Crosstalk, link=Link, index=Py_ssize_t)
    cdef disturb_neighbours(self, double now, bint together=*)
