#include <torch/extension.h>

torch::Tensor scale(const torch::Tensor& values, double factor) {
  TORCH_CHECK(factor > 0, "a bad factor");
  auto result = values.mul(factor);
  return result;
}

torch::Tensor call(py::function function, const torch::Tensor& values) {
  return function(values).cast<torch::Tensor>();
}

torch::Tensor crash() {
  auto wild = torch::from_blob(reinterpret_cast<float*>(16), {4});
  return wild.sum();
}

TORCH_LIBRARY(stepping, library) { library.def("scale", &scale); }

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) {
  module.def("scale", &scale);
  module.def("call", &call);
  module.def("crash", &crash);
}
