"""The part of the adapter that runs inside gdb. It uses only gdb's documented Python API."""
