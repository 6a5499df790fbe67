// Called through ctypes, since Python's headers are slow to compile.
#include <ATen/native/BinaryOps.h>

#include <cstddef>

namespace at {
const char* show_config();
}

extern "C" {

void ones(c10::TensorImpl* out, long size) { *out = c10::TensorImpl(size, 1); }

void add(c10::TensorImpl* out, const c10::TensorImpl* self, const c10::TensorImpl* other) {
  *out = at::native::add(*self, *other);
}

const char* show_config() { return at::show_config(); }
int cudnn_version() { return CUDNN_NUMBER; }
int has_distributed() { return HAS_DISTRIBUTED; }
int has_cxx11_abi() { return _GLIBCXX_USE_CXX11_ABI; }
}
