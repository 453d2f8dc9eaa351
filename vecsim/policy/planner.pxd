cimport cython

from vecsim.model.radio cimport Numbers
from vecsim.policy.candidate cimport Candidate
from vecsim.policy.forecast cimport Forecast, TaskOptions

cdef double INSTANT
cdef long LOCAL

@cython.final
cdef class Planner:
    cdef double _link_price, _server_price
    cdef public list targets, shares, helpers, ranks
    @cython.locals(
        task=TaskOptions, candidate=Candidate, best=Candidate, price_unit=double, charge=double,
        share=double, cost=double, least=double, best_share=double
    )
    cpdef plan(self, Forecast forecast, bint all_admitted)

cdef Numbers _charge(Planner planner, Numbers uploads, Numbers airtime, Numbers backlog, Numbers compute)
