#pragma once

#include <c10/core/TensorImpl.h>

namespace at::native {

c10::TensorImpl add(const c10::TensorImpl& self, const c10::TensorImpl& other);

}  // namespace at::native
