#include <Python.h>
#include <paddle/extension.h>

#include "factor.h"

std::vector<paddle::Tensor> scale(const paddle::Tensor& values, int bug) {
  PD_CHECK(bug != 1, "a bad argument");
  auto result = paddle::empty_like(values);
  float* data = bug == 2 ? nullptr : result.data<float>();
  for (int64_t i = 0; i < values.numel() + (bug == 3); ++i) {
    data[i] = values.data<float>()[i] * FACTOR;
  }
  return {result};
}

PD_BUILD_OP(day_scale).Inputs({"X"}).Outputs({"Out"}).Attrs({"bug: int"}).SetKernelFn(PD_KERNEL(scale));
