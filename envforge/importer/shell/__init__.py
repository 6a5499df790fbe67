"""Follows a shell script to the programs that it would start. Nothing is ever executed."""
