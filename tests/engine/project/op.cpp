static int unused(int value) {
  return value + 1;
}

extern "C" int twice(int value) {
  int sum = 0;
  for (int turn = 0; turn < 2; ++turn) {
    sum += value;
  }
  if (value < 0) {
    sum = unused(value);
  }
  return sum;
}

int main(int count, char**) {
  return twice(count) == 6 ? 0 : 1;
}
