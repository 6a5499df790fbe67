import ctypes
from pathlib import Path

library = ctypes.CDLL(str(Path(__file__).parent / "lib/libtorch_python.so"))
library.show_config.restype = ctypes.c_char_p
_GLIBCXX_USE_CXX11_ABI = bool(library.has_cxx11_abi())
