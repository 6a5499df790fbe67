"""Finding what envforge made on this machine, and removing it."""
