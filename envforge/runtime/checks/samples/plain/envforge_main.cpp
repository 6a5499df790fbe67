#include <cstdio>
#include <vector>

int main() {
  const std::vector<int> values{1, 2, 3};
  const size_t rows = values.size();
  std::printf("%zu rows\n", rows);  // the debugger stops here
}
