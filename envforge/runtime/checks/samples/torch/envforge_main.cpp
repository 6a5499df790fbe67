#include <ATen/core/Tensor.h>
#include <ATen/ops/arange.h>

#include <iostream>

int main() {
  const at::Tensor a = at::arange(1, 4);
  const int64_t rows = a.size(0);
  // toString() returns a std::string, which links only with the library's own ABI.
  std::cout << a.toString() << " sum " << a.sum().item<int64_t>();  // the debugger stops here
  std::cout << ", ABI " << _GLIBCXX_USE_CXX11_ABI << "\n";
  return rows != 3;
}
