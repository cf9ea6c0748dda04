// Exports the bindings, which are compiled once, under the module name of one instruction set.
#include <Python.h>

extern "C" PyObject* PyInit_kernels();

PyMODINIT_FUNC ENTRY_POINT() { return PyInit_kernels(); }
