"""The steps that make $CUDA_HOME, its nvcc and a stub of the driver."""
