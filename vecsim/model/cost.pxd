cimport cython

from vecsim.model.radio cimport Numbers

cdef double INSTANT

cdef class CostModel:
    cdef public double transmit_power, delay_weight, energy_weight, miss_penalty, price_weight
    cdef public bint is_registered, reads_task
    cdef public object tariffs
    cdef object _local, _remote, _kappa, _remote_kappa, _function, _task
    cpdef double cost_of(self, double latency, double energy, bint missed) except? -1
    @cython.locals(share=double, kink=long)
    cpdef (double, double) best_share(
        self, double time_left, double local_wait, double local_time, double remote_wait,
        double remote_time, double extra_energy, double extra_charge=*, bint divisible=*
    ) except *

cdef Numbers _weighted(CostModel model, Numbers latency, Numbers energy, Numbers missed)
