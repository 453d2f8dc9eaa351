cimport cython

from vecsim.engine.compute.server cimport Server
from vecsim.engine.parts.part cimport Part
from vecsim.engine.radio.link cimport Link
from vecsim.engine.topology.access_point cimport AccessPoint
from vecsim.engine.topology.network cimport Network
from vecsim.engine.topology.vehicle cimport Vehicle

@cython.locals(cells="double[:, ::1]", server=Server, point=AccessPoint, index=Py_ssize_t)
cpdef load_of(list servers, list points, dict inbound, double now)

@cython.locals(point=AccessPoint)
cpdef dict inbound_of(Network network)

@cython.locals(vehicle=Vehicle)
cpdef backlogs_of(Network network, object vehicles, double now)

@cython.locals(cells="double[:, ::1]", vehicle=Vehicle, row=Py_ssize_t, part=Part, link=Link, bits=double)
cpdef vehicle_states(Network network, double transmit_power, double now)
