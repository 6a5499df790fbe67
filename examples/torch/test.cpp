#include <ATen/core/Tensor.h>
#include <torch/library.h>

at::Tensor add(const at::Tensor& a, const at::Tensor& b) {
  TORCH_CHECK(a.sizes() == b.sizes(), "the sizes differ");
  return a.add(b);  // Set a breakpoint here, choose "JIT extension" and press F5.
}

TORCH_LIBRARY(example, library) { library.def("add", &add); }
