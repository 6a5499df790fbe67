#include <cuda_runtime.h>

#include <algorithm>

__global__ void add_kernel(float* values, int count) {
  values[threadIdx.x] += values[count + threadIdx.x];  // the debugger stops here
}

// Adds the second half of `values` to the first, and returns what went wrong, if anything.
extern "C" const char* add(float* values, int count) {
  float* shared;
  cudaError_t status = cudaMallocManaged(&shared, 2 * count * sizeof(float));
  if (status != cudaSuccess) return cudaGetErrorString(status);
  std::copy_n(values, 2 * count, shared);
  add_kernel<<<1, count>>>(shared, count);
  status = cudaGetLastError();
  if (status == cudaSuccess) status = cudaDeviceSynchronize();
  if (status == cudaSuccess) std::copy_n(shared, count, values);
  cudaFree(shared);
  return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}
