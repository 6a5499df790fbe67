name: source
python: 3.11
torch: 2.6.0
build_from_source:
  repo: https://example.com/me/pytorch
  ref: 0123456789abcdef0123456789abcdef01234567
  mode: develop
  symbols: [aten/src/ATen/native/BinaryOps.cpp]
  env: {NO_FBGEMM: 1}
extensions:
  - {source: torchsort==0.1.10, build_type: debug}
packages:
  override: {numpy: "<2"}
