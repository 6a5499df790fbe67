#include "paddle/fluid/inference/api/paddle_inference_api.h"

#include "paddle/phi/core/dense_tensor.h"

namespace paddle {

std::string get_version() {
  // So that a program needs libphi too, as it does with the real library.
  const phi::DenseTensor unused(1, 0);
  return "version: " VERSION "\ncommit: " COMMIT "\n";
}

}  // namespace paddle

std::string paddle_infer::GetVersion() { return paddle::get_version(); }
