#include <torch/extension.h>

torch::Tensor shifted(const torch::Tensor& a) {
  return a + 0;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) { module.def("shifted", &shifted); }
