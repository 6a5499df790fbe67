"""The adapter's half that runs inside gdb. It uses only gdb's public Python API, and not gdb's own adapter."""
