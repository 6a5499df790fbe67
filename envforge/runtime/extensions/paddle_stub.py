"""Usage: extensions.paddle_stub LIBRARY

Paddle's operators are imported through a Python file that it generates. Before 3.3 it does so only for
`setup.py install`, which setuptools has dropped.
"""

import sys
from pathlib import Path

from paddle.utils.cpp_extension.extension_utils import CustomOpInfo, custom_write_stub

if __name__ == "__main__":
    library = Path(sys.argv[1])
    CustomOpInfo.instance().add(library.stem, library.name, str(library))
    custom_write_stub(library.name, str(library.with_suffix(".py")))
