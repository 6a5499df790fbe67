#include <Python.h>

#include <stdexcept>
#include <vector>

static long twice(long value) {
  return 2 * value;
}

static PyObject* total(PyObject*, PyObject* count) {
  long sum = 0;
  std::vector<long> values(PyLong_AsLong(count), 3);
  for (size_t i = 0; i < values.size(); ++i) {
    sum += twice(values.at(i));
  }
  return PyLong_FromLong(sum);
}

static PyObject* call(PyObject*, PyObject* function) {
  return PyObject_CallFunction(function, "i", 4);
}

static PyObject* spin(PyObject*, PyObject*) {
  volatile bool forever = true;
  while (forever) {}
  Py_RETURN_NONE;
}

static PyObject* crash(PyObject*, PyObject*) {
  volatile int* nowhere = nullptr;
  return PyLong_FromLong(*nowhere);
}

static PyObject* fail(PyObject*, PyObject*) {
  try {
    throw std::invalid_argument("a bad argument");
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  }
  return nullptr;
}

static PyMethodDef methods[] = {
    {"total", total, METH_O},      {"call", call, METH_O},      {"spin", spin, METH_NOARGS},
    {"crash", crash, METH_NOARGS}, {"fail", fail, METH_NOARGS}, {},
};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "op", nullptr, -1, methods};
PyMODINIT_FUNC PyInit_op() { return PyModule_Create(&module); }
