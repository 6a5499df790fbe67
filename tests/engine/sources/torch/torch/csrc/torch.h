#pragma once

#include <ATen/ops/arange.h>

namespace torch {
using namespace at;
}
