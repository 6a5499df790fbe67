// nvcc's preprocessed text is that of the device, so it lacks these lines.
#ifndef __CUDA_ARCH__
int main() { return 1; }
#endif
