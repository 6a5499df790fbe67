"""What every Python in the image runs when it imports an extension or compiles one."""
