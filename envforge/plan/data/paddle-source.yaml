# How Paddle is built from its source, as of 2026-12-26.
sources:
  commands: PaddlePaddle/docs docs/install/compile; CMakeLists.txt and cmake/cuda.cmake of PaddlePaddle/Paddle

repo: https://github.com/PaddlePaddle/Paddle
keeps_git: true
# Every tensor passes through this file.
sample_file: paddle/phi/core/dense_tensor.cc

# Every row that fits counts.
requires:
  - packages: ['cmake>=3.18,<4', protobuf, pyyaml, jinja2, httpx, pillow, decorator, opt-einsum==3.3.0, networkx, typing-extensions]
conda:
  - packages: [patchelf, wget]
variables:
  - set: {WITH_TESTING: 'OFF', WITH_DISTRIBUTE: 'OFF', WITH_CINN: 'OFF', WITH_TENSORRT: 'OFF'}
  - if: WITH_GPU=1
    set: {CUDNN_ROOT: $CONDA_PREFIX}
limits: []

# The first row that fits counts. "$@" is the variables, as CMake options.
commands:
  - install: &wheel
      run: ['cmake -S . -B build -GNinja "$@"', cmake --build build]
      wheel: build/python/dist
    develop: *wheel
    libtorch:
      set: {WITH_PYTHON: 'OFF', ON_INFER: 'ON'}
      run: ['cmake -S . -B build -GNinja "$@"', cmake --build build --target inference_lib_dist]
      parts: {.: build/paddle_inference_install_dir}

# Checks of what a switch leaves out.
skips:
  WITH_DISTRIBUTE=0: [distributed, 'debug:launcher']
# The submodules that a setting does without. Wildcards are allowed.
unneeded:
  WITH_GPU=0: [third_party/cutlass, third_party/flashattn]
