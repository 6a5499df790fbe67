#pragma once

#include <string>

namespace paddle_infer {
std::string GetVersion();
}
