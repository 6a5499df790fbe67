#include <torch/extension.h>

torch::Tensor add(const torch::Tensor& a, const torch::Tensor& b) {
  const int64_t rows = a.size(0);
  TORCH_CHECK(rows == b.size(0), "the sizes differ");
  return a + b;  // the debugger stops here
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) { module.def("add", &add); }
