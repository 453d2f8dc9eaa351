cimport cython

from vecsim.engine.kernel.fair_share cimport Flow
from vecsim.engine.parts.part cimport Part, Place
from vecsim.engine.radio.flow_groups cimport FlowGroup
from vecsim.engine.radio.link cimport Link, Medium

cdef class AirtimeLink(Link):
    cdef public dict groups
    cdef long _followers
    cdef dict _followers_work
    @cython.locals(group=FlowGroup)
    cpdef cancel(self, Part part, double now)
    cpdef long count(self) except -1
    cdef add_work(self, dict cycles)
    @cython.locals(group=FlowGroup)
    cdef double airtime_left(self, double now) except? -1
    @cython.locals(part=Part, group=FlowGroup)
    cdef served(self, Flow flow, double seconds)
    @cython.locals(part=Part, group=FlowGroup)
    cdef release(self, Flow flow)
    cdef refresh(self, double now)
    @cython.locals(part=Part, leader=Part, group=FlowGroup)
    cdef _regroup(self)
    cdef _list(self, FlowGroup group, Part follower)
    cdef _count_follower(self, Part part, long sign)
    @cython.locals(group=FlowGroup)
    cpdef tuple progress(self, Part part, double now)
