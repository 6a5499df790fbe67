#include <Python.h>
#include <torch/extension.h>

#include "factor.h"

torch::Tensor scale(torch::Tensor values, int64_t bug) {
  TORCH_CHECK(bug != 1, "a bad argument");
  auto result = values.clone();
  float* data = bug == 2 ? nullptr : result.data_ptr<float>();
  for (int64_t i = 0; i < values.numel() + (bug == 3); ++i) {
    data[i] *= FACTOR;
  }
  return result;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) { module.def("scale", &scale); }
