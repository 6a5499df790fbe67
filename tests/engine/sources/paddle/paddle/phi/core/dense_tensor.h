#pragma once

namespace phi {

// Of a fixed capacity, since the standard containers are slow to compile.
struct DenseTensor {
  static constexpr long kCapacity = 16;
  DenseTensor(long size, double fill);

  long numel;
  double data[kCapacity];
};

void AddKernel(const DenseTensor& x, const DenseTensor& y, DenseTensor* out);

}  // namespace phi
