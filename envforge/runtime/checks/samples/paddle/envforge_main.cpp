#include <iostream>

#include "paddle_inference_api.h"

int main() {
  const int rows = 3;
  std::cout << paddle_infer::GetVersion() << "\n";  // the debugger stops here
  return rows != 3;
}
