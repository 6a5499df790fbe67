#include <torch/extension.h>

torch::Tensor add(torch::Tensor a, torch::Tensor b) {
  const int64_t rows = a.size(0);
  TORCH_CHECK(rows == b.size(0), "the sizes differ");
  return a + b;  // Set a breakpoint here, choose "JIT extension" and press F5.
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) { module.def("add", &add); }
