#include <Python.h>

static PyObject* add(PyObject*, PyObject* arguments) {
  PyObject *a, *b;
  if (!PyArg_ParseTuple(arguments, "O!O!", &PyList_Type, &a, &PyList_Type, &b)) return nullptr;
  const Py_ssize_t rows = PyList_Size(a);
  PyObject* sums = PyList_New(rows);  // the debugger stops here
  for (Py_ssize_t row = 0; row < rows; ++row) {
    PyList_SetItem(sums, row, PyNumber_Add(PyList_GetItem(a, row), PyList_GetItem(b, row)));
  }
  return sums;
}

static PyMethodDef methods[] = {{"add", add, METH_VARARGS, nullptr}, {nullptr, nullptr, 0, nullptr}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "envforge_op", nullptr, -1, methods};

PyMODINIT_FUNC PyInit_envforge_op() { return PyModule_Create(&definition); }
