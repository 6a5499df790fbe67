"""gdb runs this file inside the program, in a thread that has just come back from C++. For Python 3.8 on."""

import os
import sys
import time

_SECONDS_FOR_BREAKPOINTS = 10


def arrive(hold_file: str, *, stops: bool) -> None:
    # debugpy's own threads could not run while gdb had stopped the program.
    deadline = time.monotonic() + _SECONDS_FOR_BREAKPOINTS
    while os.access(hold_file, os.F_OK) and time.monotonic() < deadline:
        time.sleep(0.01)
    libraries = ("<", f"{sys.prefix}/", f"{os.environ.get('BUILD_DIR')}/", "/opt/envforge/runtime/dap/")
    frame = sys._getframe()
    while frame.f_back and frame.f_code.co_filename.startswith(libraries):
        frame = frame.f_back
    if stops and frame.f_back:
        # As debugpy.breakpoint() does, but for that frame.
        sys.modules["pydevd"].settrace(
            stop_at_frame=frame,
            trace_only_current_thread=True,
            patch_multiprocessing=False,
            notify_stdin=False,
        )
