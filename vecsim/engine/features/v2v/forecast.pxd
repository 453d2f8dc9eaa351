cimport cython

from vecsim.policy.candidate cimport Candidate, LinkState, ServerState
from vecsim.policy.forecast cimport Forecast, TaskOptions

@cython.locals(server=ServerState, link=LinkState, task=TaskOptions, backlog=double, dwell=double)
cpdef add_helpers(object obs, Forecast forecast)
