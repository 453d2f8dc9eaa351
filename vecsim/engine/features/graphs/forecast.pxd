cimport cython

from vecsim.policy.candidate cimport Candidate
from vecsim.policy.forecast cimport Forecast, TaskOptions

cdef double inf
cdef long CLOUD, LOCAL, V2V

@cython.locals(task=TaskOptions)
cpdef add_graph_terms(object obs, Forecast forecast)
@cython.locals(candidate=Candidate, to_vehicle=double, arrival=double, place=long)
cdef _add_inputs(Forecast forecast, TaskOptions task, list inputs, bint returns)
@cython.locals(candidate=Candidate, later=Candidate, seconds=double, least=double)
cdef _add_rest(
    Forecast forecast, TaskOptions task, double cycles, long steps, double output, double result
)
cdef double _moving(Forecast forecast, Candidate source, Candidate sink, double bits) except? -1
cdef double _to_vehicle(Candidate source, double bits) except? -1
cdef long _place(Candidate candidate) except? -9
