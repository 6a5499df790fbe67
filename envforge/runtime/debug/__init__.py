"""gdb's printers and commands, and the programs that launch entries start."""
