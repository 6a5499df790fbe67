// libtorch.so only names the other libraries.
