#pragma once

namespace c10 {

// Of a fixed capacity, since the standard containers are slow to compile.
struct TensorImpl {
  static constexpr long kCapacity = 16;
  TensorImpl(long size, double fill);

  long numel;
  double data[kCapacity];
};

}  // namespace c10
