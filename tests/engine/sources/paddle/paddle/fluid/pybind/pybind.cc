// Called through ctypes, since Python's headers are slow to compile.
#include "paddle/phi/core/dense_tensor.h"

extern "C" {

void ones(phi::DenseTensor* out, long size) { *out = phi::DenseTensor(size, 1); }

void add(phi::DenseTensor* out, const phi::DenseTensor* x, const phi::DenseTensor* y) {
  phi::AddKernel(*x, *y, out);
}

int has_cuda() { return HAS_CUDA; }
int has_distribute() { return HAS_DISTRIBUTE; }
}
