cdef extern from "Python.h":
    # Declared without an exception value: the error must stay set while C++ unwinds.
    int check_signals "PyErr_CheckSignals"()

cdef extern from "base/parallel.hpp" namespace "mf" nogil:
    int exchange_thread_count_ "mf::exchange_thread_count"(int count)
    void set_interrupt_check(int (*check)() noexcept nogil)


cdef int interrupt_requested() noexcept nogil:
    with gil:
        return check_signals()


set_interrupt_check(interrupt_requested)


def exchange_thread_count(int count):
    return exchange_thread_count_(count)
