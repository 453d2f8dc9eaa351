cimport cython

from vecsim.engine.kernel.fair_share cimport Flow
from vecsim.engine.parts.part cimport Part
from vecsim.engine.radio.link cimport Link, Medium

cdef class BandSplitLink(Link):
    cdef dict _bands
    cdef send(self, Part part, double rate, double now)
    cdef release(self, Flow flow)
    @cython.locals(part=Part)
    cdef refresh(self, double now)
    @cython.locals(part=Part)
    cdef double rate_of(self, Flow flow) except? -1
