#pragma once

#include <ATen/native/BinaryOps.h>

#include <cstdint>
#include <string>

namespace at {

struct Tensor {
  c10::TensorImpl impl;

  int64_t size(int64_t) const { return impl.numel; }
  std::string toString() const { return "CPULongType"; }

  Tensor sum() const {
    c10::TensorImpl total(1, 0);
    for (long i = 0; i < impl.numel; ++i) {
      total = native::add(total, c10::TensorImpl(1, impl.data[i]));
    }
    return {total};
  }

  template <typename T>
  T item() const {
    return static_cast<T>(impl.data[0]);
  }
};

}  // namespace at
