cimport cython

from vecsim.policy.candidate cimport Candidate
from vecsim.policy.forecast cimport Forecast, TaskOptions

cdef long CLOUD, V2V, BASE_STATION

@cython.locals(task=TaskOptions, candidate=Candidate, busy=dict)
cpdef add_contention(object routes, object obs, Forecast forecast)
