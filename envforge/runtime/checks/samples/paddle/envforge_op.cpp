#include <paddle/extension.h>

std::vector<paddle::Tensor> Add(const paddle::Tensor& a, const paddle::Tensor& b) {
  const int64_t rows = a.shape()[0];
  PD_CHECK(rows == b.shape()[0], "the sizes differ");
  return {paddle::experimental::add(a, b)};  // the debugger stops here
}

std::vector<std::vector<int64_t>> Shape(const std::vector<int64_t>& a, const std::vector<int64_t>&) {
  return {a};
}

std::vector<paddle::DataType> Type(const paddle::DataType& a, const paddle::DataType&) { return {a}; }

PD_BUILD_OP(envforge_add)
    .Inputs({"A", "B"})
    .Outputs({"Out"})
    .SetKernelFn(PD_KERNEL(Add))
    .SetInferShapeFn(PD_INFER_SHAPE(Shape))
    .SetInferDtypeFn(PD_INFER_DTYPE(Type));
