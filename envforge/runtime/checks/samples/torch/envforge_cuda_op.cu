// CUDAContext.h brings in the headers of cuBLAS, cuSPARSE and cuSOLVER, as it does for most extensions.
#include <ATen/cuda/CUDAContext.h>
#include <ATen/ops/empty_like.h>
#include <c10/cuda/CUDAException.h>
#include <pybind11/pybind11.h>  // which some pairs of nvcc and gcc cannot compile
#include <torch/library.h>

__global__ void add_kernel(const float* a, const float* b, float* sums) {
  sums[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x];  // the debugger stops here
}

at::Tensor add(const at::Tensor& a, const at::Tensor& b) {
  at::Tensor sums = at::empty_like(a);
  add_kernel<<<1, a.numel(), 0, at::cuda::getCurrentCUDAStream()>>>(
      a.data_ptr<float>(), b.data_ptr<float>(), sums.data_ptr<float>());
  C10_CUDA_KERNEL_LAUNCH_CHECK();
  return sums;
}

TORCH_LIBRARY(envforge, library) { library.def("add", &add); }
