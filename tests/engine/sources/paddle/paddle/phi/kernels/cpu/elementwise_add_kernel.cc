#include "paddle/phi/core/dense_tensor.h"

namespace phi {

void AddKernel(const DenseTensor& x, const DenseTensor& y, DenseTensor* out) {
  out->numel = x.numel;
  for (long i = 0; i < x.numel; ++i) {
    const double a = x.data[i];
    const double b = y.data[i];
    out->data[i] = a + b;
  }
}

}  // namespace phi
