cimport cython

from vecsim.engine.kernel.fair_share cimport Flow
from vecsim.engine.parts.notes cimport Notes
from vecsim.engine.parts.part cimport Part, Place
from vecsim.engine.radio.crosstalk cimport Crosstalk
from vecsim.engine.radio.flow_groups cimport FlowGroup
from vecsim.engine.radio.link cimport Link, Medium

cdef double _CANCELS_OUT

@cython.final
cdef class Transmitter(Flow):
    cdef public long vehicle
    cdef public FlowGroup uploads
    cdef public list leaks
    cdef public double radiated, full_snr, power, snr, sinr, clean_rate
    cdef add(self, Part part)
    @cython.locals(other=Part)
    cdef remove(self, Part part)

cdef class NomaLink(Link):
    cdef public Crosstalk crosstalk
    cdef dict _senders, _work
    cdef long _count
    @cython.locals(sender=Transmitter, notes=Notes)
    cdef send(self, Part part, double rate, double now)
    @cython.locals(sender=Transmitter)
    cpdef cancel(self, Part part, double now)
    @cython.locals(sender=Transmitter, part=Part)
    cpdef finished(self, Flow flow, double now)
    cpdef long count(self) except -1
    cdef add_work(self, dict cycles)
    @cython.locals(sender=Transmitter)
    cdef double airtime_left(self, double now) except? -1
    cpdef double noise(self) except? -1
    @cython.locals(sender=Transmitter, uploads=FlowGroup)
    cdef served(self, Flow flow, double seconds)
    @cython.locals(sender=Transmitter)
    cdef double rate_of(self, Flow flow) except? -1
    @cython.locals(sender=Transmitter)
    cdef refresh(self, double now)
    @cython.locals(sender=Transmitter, senders=list, noise=double)
    cdef listen(self)
    @cython.locals(sender=Transmitter, leak=double)
    cdef double leak_to(self, Py_ssize_t neighbour) except? -1
    cdef _measure(self, Transmitter sender, double now)
    cdef _take_off(self, Transmitter sender, Part part, double now)
    cdef _go_on(self, Transmitter sender, double now)
    @cython.locals(sender=Transmitter)
    cpdef tuple progress(self, Part part, double now)
