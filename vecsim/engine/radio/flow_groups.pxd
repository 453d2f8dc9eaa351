cimport cython

from vecsim.engine.parts.part cimport Part

@cython.final
cdef class FlowGroup:
    cdef public object key
    cdef public Part leader
    cdef public double sent, airtime, interfered, weight
    cdef public dict followers
    cdef list _heap
    cdef long _joined
    cdef double _all_ends
    cdef add(self, Part part)
    @cython.locals(end=double)
    cdef remove(self, Part part)
    cdef Part first_follower(self)
    @cython.locals(end=double)
    cdef double bits_to_first_end(self) except? -1
    cdef double bits_left(self) except? -1
    cdef double airtime_left(self, double virtual) except? -1
    cdef _book(self, Part part, double end, double weight)
    @cython.locals(left=double)
    cdef tuple progress(self, Part part, double service, double rate)
