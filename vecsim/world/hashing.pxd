cimport cython

ctypedef unsigned long long Hash

ctypedef fused Hashes:
    Hash
    object

cdef Hash _MASK, _FIRST, _SECOND

cdef Hashes _scramble(Hashes value)

@cython.final
cdef class HashedTable:
    cdef public object values, keys
    cdef const double[::1] numbers
    cdef const unsigned long long[::1] _keys
    cdef Hash hash(self, Hash vehicle, Py_ssize_t station) except? 0
    cdef Hash rehash(self, Hash value) except? 0
