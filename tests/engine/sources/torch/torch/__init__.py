import ctypes

from . import _C, __config__, backends, cuda, distributed, version
from .version import __version__

__all__ = ["Tensor", "__config__", "__version__", "backends", "cuda", "distributed", "ones", "version"]


class Tensor(ctypes.Structure):
    _fields_ = [("_numel", ctypes.c_long), ("_data", ctypes.c_double * 16)]  # c10::TensorImpl

    def __add__(self, other):
        result = Tensor()
        _C.library.add(ctypes.byref(result), ctypes.byref(self), ctypes.byref(other))
        return result

    def tolist(self):
        return self._data[: self._numel]


def ones(shape):
    result = Tensor()
    _C.library.ones(ctypes.byref(result), ctypes.c_long(*shape))
    return result


def compiled_with_cxx11_abi():
    return _C._GLIBCXX_USE_CXX11_ABI
