cimport cython

from vecsim.model.cost cimport CostModel
from vecsim.policy.candidate cimport Candidate
from vecsim.policy.forecast cimport Forecast, TaskOptions

cdef double _STRANDED

@cython.final
cdef class Pricing:
    cdef public CostModel model
    cdef object _tasks
    cdef public double slot, link_price, server_price, vehicle_charge
    cdef double _vehicle_price
    cdef public bint weighs
    cdef public list link_tolls, server_tolls
    cdef public double delay_worth, energy_worth, miss_worth
    @cython.locals(candidate=Candidate)
    cpdef consider(self, TaskOptions task)
