"""One Debug Adapter Protocol server for Python and C++. It drives debugpy and gdb on the same process.

Whichever of the two has stopped the program answers the editor. docs/architecture.md has the design.
"""
