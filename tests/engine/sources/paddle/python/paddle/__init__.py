import ctypes
from pathlib import Path

from . import version

__version__ = version.full_version
__git_commit__ = version.commit
_library = ctypes.CDLL(str(Path(__file__).parent / "base/libpaddle.so"))


class Tensor(ctypes.Structure):
    _fields_ = [("_numel", ctypes.c_long), ("_data", ctypes.c_double * 16)]  # phi::DenseTensor

    def __add__(self, other):
        result = Tensor()
        _library.add(ctypes.byref(result), ctypes.byref(self), ctypes.byref(other))
        return result

    def tolist(self):
        return self._data[: self._numel]


def ones(shape):
    (size,) = shape
    result = Tensor()
    _library.ones(ctypes.byref(result), ctypes.c_long(size))
    return result


def is_compiled_with_cuda():
    return bool(_library.has_cuda())


def is_compiled_with_distribute():
    return bool(_library.has_distribute())
