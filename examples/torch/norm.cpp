#include <ATen/core/Tensor.h>
#include <ATen/ops/eye.h>

#include <iostream>

static double norm(const at::Tensor& matrix) {
  const at::Tensor squares = matrix.square();
  // Hover over `matrix` or `squares`.
  return squares.sum().sqrt().item<double>();
}

int main(int count, char** words) {
  if (count != 2) return std::cerr << "usage: norm SIZE\n", 2;
  std::cout << norm(at::eye(std::stoi(words[1]))) << "\n";
}
