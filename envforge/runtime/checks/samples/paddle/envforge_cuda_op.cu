#include <paddle/extension.h>

__global__ void AddKernel(const float* a, const float* b, float* sums) {
  sums[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x];  // the debugger stops here
}

std::vector<paddle::Tensor> CudaAdd(const paddle::Tensor& a, const paddle::Tensor& b) {
  paddle::Tensor sums = paddle::empty_like(a);
  AddKernel<<<1, a.numel(), 0, a.stream()>>>(a.data<float>(), b.data<float>(), sums.data<float>());
  const cudaError_t status = cudaGetLastError();
  PD_CHECK(status == cudaSuccess, cudaGetErrorString(status));
  return {sums};
}

std::vector<std::vector<int64_t>> CudaShape(const std::vector<int64_t>& a, const std::vector<int64_t>&) {
  return {a};
}

std::vector<paddle::DataType> CudaType(const paddle::DataType& a, const paddle::DataType&) { return {a}; }

PD_BUILD_OP(envforge_cuda_add)
    .Inputs({"A", "B"})
    .Outputs({"Out"})
    .SetKernelFn(PD_KERNEL(CudaAdd))
    .SetInferShapeFn(PD_INFER_SHAPE(CudaShape))
    .SetInferDtypeFn(PD_INFER_DTYPE(CudaType));
