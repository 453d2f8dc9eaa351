cimport cython

from vecsim.engine.parts.part cimport Part
from vecsim.engine.tasks.lifecycle cimport PartLifecycle

cdef class _Turns:
    cdef Part sending
    cdef object queue
    cdef public dict since
    cdef add(self, Part part, double now)
    cpdef cancel(self, Part part, double now)

cdef class SerialLifecycle(PartLifecycle):
    cdef dict _turns
    @cython.locals(turns=_Turns)
    cdef upload(self, Part part, double rate, double now)
    cdef uploaded(self, Part part, object access_point, double now)
    cpdef cancel(self, Part part, long fate, double now)
    @cython.locals(turns=_Turns, following=Part)
    cdef _pass_turn(self, Part part, double now)
