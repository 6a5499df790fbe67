#include <c10/core/TensorImpl.h>

namespace c10 {

TensorImpl::TensorImpl(long size, double fill) {
  numel = size < kCapacity ? size : kCapacity;
  for (long i = 0; i < numel; ++i) {
    data[i] = fill;
  }
}

}  // namespace c10
