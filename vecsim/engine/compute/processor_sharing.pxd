from vecsim.engine.compute.core cimport Core
from vecsim.engine.kernel.clock cimport Agenda
from vecsim.engine.kernel.fair_share cimport FairShare, Flow
from vecsim.engine.parts.part cimport Part, Steps

cdef class SharedCore(Core):
    cdef FairShare _cycles
    cpdef accept(self, Part part, double now)
    cpdef cancel(self, Part part, double now)
    cdef complete(self, Part part, double now)
    cdef _let_go(self, Part part, double now)

cdef class _Cycles(FairShare):
    cdef SharedCore _core
    cpdef finished(self, Flow flow, double now)
