"""Using a built image from the terminal: a command, a shell or gdb."""
