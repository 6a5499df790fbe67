channels: [pytorch, pytorch-nightly, nvidia/label/cuda-12.1.0, paddle/label/a, pkgs/main, free, r, msys2, defaults]
dependencies:
  - python=3.11
  - nvidia/label/cuda-12.1.0::cuda-cupti
  - r::r-base=4.3
  - defaults::six=1.16.0=pyhd3eb1b0_1
