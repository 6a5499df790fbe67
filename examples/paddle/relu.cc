#include <paddle/extension.h>

#include <algorithm>

std::vector<paddle::Tensor> Relu(const paddle::Tensor& x) {
  auto out = paddle::empty_like(x);
  const int64_t count = x.numel();
  for (int64_t i = 0; i < count; ++i) {  // Set a breakpoint here, open test.py and press F5.
    out.data<float>()[i] = std::max(x.data<float>()[i], 0.0f);
  }
  return {out};
}

PD_BUILD_OP(example_relu).Inputs({"X"}).Outputs({"Out"}).SetKernelFn(PD_KERNEL(Relu));
