"""The steps that the commands share, each of which joins several stages."""
