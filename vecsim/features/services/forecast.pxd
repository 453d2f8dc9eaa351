cimport cython

from vecsim.policy.candidate cimport Candidate
from vecsim.policy.forecast cimport Forecast, TaskOptions

cdef double inf
cdef long CLOUD, EDGE, V2V

@cython.locals(task=TaskOptions, candidate=Candidate)
cpdef send_to_hosts(object obs, Forecast forecast)

@cython.locals(task=TaskOptions, candidate=Candidate, wait=double, size=double, startup=double)
cpdef add_waits(object obs, Forecast forecast)

cdef _wait_for(Candidate candidate, double size, double wait)
