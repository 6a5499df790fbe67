#include "paddle/phi/core/dense_tensor.h"

#include "logging.h"

namespace phi {

DenseTensor::DenseTensor(long size, double fill) {
  google::Check(size <= kCapacity);
  numel = size;
  for (long i = 0; i < numel; ++i) {
    data[i] = fill;
  }
}

}  // namespace phi
