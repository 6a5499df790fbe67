#include <ATen/native/BinaryOps.h>
#include <sleef.h>

namespace at::native {

c10::TensorImpl add(const c10::TensorImpl& self, const c10::TensorImpl& other) {
  c10::TensorImpl result(self.numel, 0);
  for (long i = 0; i < result.numel; ++i) {
    const double a = self.data[i];
    const double b = other.data[i];
    result.data[i] = Sleef_identity(a + b);
  }
  return result;
}

}  // namespace at::native
