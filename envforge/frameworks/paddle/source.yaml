# How Paddle is built from its source, as of 2026-12-26.
sources:
  commands: >-
    PaddlePaddle/docs docs/install/compile; CMakeLists.txt, python/CMakeLists.txt, python/setup.py.in and cmake/
    of PaddlePaddle/Paddle. They were read at scattered revisions, some in forks, and not at each release's tag
  requires: Requires-Dist of each release's wheel; PaddlePaddle/Paddle PRs 66357 and 71911 for pybind11-stubgen
  conda: cmake/external, and the headers in paddle/phi/backends/dynload of the wheel of 3.3.1
  limits: cmake/cuda.cmake sets none. These are inferred from the builds that were published
  unneeded: >-
    cmake/third_party.cmake and .gitmodules from about 2.5 and 3.0. Later ones may be missing, and FlagCX's path is
    unconfirmed

repo: https://github.com/PaddlePaddle/Paddle
# Its CMake files run git, both in the tree and in the submodules.
keeps_git: true
# It reads only the digits of CUDA_ARCH_BIN.
has_arch_suffixes: false
# Every tensor passes through here.
sample: {file: paddle/phi/core/dense_tensor.cc, function: 'phi::DenseTensor::DenseTensor'}

# Every row that fits counts.
requires:
  - packages: ['cmake>=3.21,<4', pyyaml, jinja2, pillow, opt-einsum==3.3.0]
  - {when: '<2.5', packages: ['protobuf>=3.1.0,<=3.20.0', 'requests>=2.20.0', six]}
  - {when: '>=2.5', packages: ['protobuf>=3.20.2', httpx]}
  - {when: '<2.5.2', packages: [paddle-bfloat==0.1.7]}
  - {when: '<3.1', packages: [astor]}
  - {when: '<3.1.1', packages: [decorator]}
  - {when: '>=3.0', packages: [networkx, typing-extensions, pybind11-stubgen]}
  - {when: '>=3.2', packages: ['safetensors>=0.6.0']}
conda:
  - packages: [patch, patchelf, wget]
  - {if: WITH_GPU=1, packages: [cuda-nvtx-dev, cuda-cupti-dev, cuda-profiler-api, libnvjpeg-dev]}
variables:
  # ON and OFF, because its setup.py compares with those words.
  - set: {WITH_TESTING: 'OFF', WITH_DISTRIBUTE: 'OFF', WITH_CINN: 'OFF', WITH_TENSORRT: 'OFF', WITH_MKL: 'ON'}
  - {when: '>=3.0', set: {WITH_OPENVINO: 'OFF', WITH_FLAGCX: 'OFF'}}
  - if: WITH_GPU=1
    set: {CUDNN_ROOT: $CONDA_PREFIX, NCCL_ROOT: $CONDA_PREFIX, CUPTI_ROOT: $CUDA_HOME}
limits:
  - {when: '<2.5', cuda: '<12'}
  - {when: '<3.2', cuda: '<13'}

# The first row that fits counts. "$@" is the variables, as CMake options.
# With no CCACHE_PATH, Paddle keeps our compiler launchers. Its own ccache would replace them, or run before them.
commands:
  - install: &wheel
      set: {WITH_PYTHON: 'ON'}
      run:
        # Paddle points the wheel's libraries at each other only in a Release build.
        - cmake -S . -B build -GNinja -DCCACHE_PATH=OFF '-DCMAKE_BUILD_RPATH=$ORIGIN;$ORIGIN/../libs' "$@"
        # Its links open more files than the usual limit allows.
        - ulimit -Sn 8192 || true; cmake --build build
      wheel: build/python/dist
    develop: *wheel
    libtorch:
      set: {WITH_PYTHON: 'OFF', ON_INFER: 'ON'}
      run:
        - cmake -S . -B build -GNinja -DCCACHE_PATH=OFF '-DCMAKE_BUILD_RPATH=$ORIGIN' "$@"
        - ulimit -Sn 8192 || true; cmake --build build --target inference_lib_dist
      parts: {.: build/paddle_inference_install_dir}
      sample: {file: paddle/fluid/inference/api/api.cc, function: 'paddle::get_version'}

# torch's old spellings, which mean as little to Paddle.
renamed: {NO_CUDA: WITH_GPU, NO_TEST: WITH_TESTING, NO_DISTRIBUTED: WITH_DISTRIBUTE}
# Checks of what a switch leaves out.
skips:
  WITH_DISTRIBUTE=0: [distributed, 'debug:launcher']
# The submodules that a setting does without. Wildcards are allowed.
# Paddle's CMake files fetch an empty one all the same.
unneeded:
  WITH_GPU=0: [third_party/cub, third_party/cccl, third_party/cutlass, third_party/flashattn, third_party/flux]
  WITH_DISTRIBUTE=0: [third_party/brpc, third_party/leveldb, third_party/rocksdb, third_party/snappy]
  WITH_CINN=0: [third_party/jitify]
  WITH_MKL=0: [third_party/mkldnn, third_party/onednn]
  WITH_MKL=1: [third_party/openblas]
  WITH_CRYPTO=0: [third_party/cryptopp, third_party/cryptopp-cmake]
  WITH_XBYAK=0: [third_party/xbyak]
  WITH_POCKETFFT=0: [third_party/pocketfft]
  WITH_OPENVINO=0: [third_party/openvino]
  WITH_FLAGCX=0: [third_party/flagcx]
