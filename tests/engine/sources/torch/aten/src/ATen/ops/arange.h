#pragma once

#include <ATen/core/Tensor.h>

namespace at {

inline Tensor arange(long start, long end) {
  c10::TensorImpl impl(end - start, 0);
  for (long i = 0; i < impl.numel; ++i) {
    impl.data[i] = start + i;
  }
  return {impl};
}

}  // namespace at
