# How PyTorch is built from its source, as of 2026-12-26.
sources:
  commands: the README and setup.py of each release; pytorch/pytorch PRs 180247 and 180248
  switches: cmake/EnvVarForwarding.cmake, earlier tools/setup_helpers/cmake.py; PRs 8555 and 34831 for the old names
  limits: the README of each release; spack/spack-packages py_torch; issue 150167 for CMake 4

repo: https://github.com/pytorch/pytorch
companions:
  torchvision: https://github.com/pytorch/vision
  torchaudio: https://github.com/pytorch/audio
version_file: version.txt
keeps_git: false
# Every tensor passes through this file.
sample_file: c10/core/TensorImpl.cpp

# Every row that fits counts.
requires:
  - packages: [pyyaml, typing-extensions, requests, six]
  - {when: '>=2.0', packages: [filelock, sympy, networkx, jinja2, fsspec]}
  - {when: '<2.8', packages: ['cmake>=3.18,<4']}
  - {when: '<2.10', packages: ['setuptools<80']}
  - {when: '>=2.10,<2.13', packages: ['setuptools>=70.1,<82']}
  - {when: '>=2.9', packages: [build]}
  - {when: '>=2.14', packages: ['scikit-build-core>=1.0']}
  - {when: '<2.4', if: BUILD_CAFFE2=1, packages: [protobuf]}
conda:
  - {if: BLAS=OpenBLAS, packages: [openblas]}
  - {if: USE_CUDA=1, packages: [cuda-nvtx-dev, cuda-cupti-dev, cuda-nvml-dev, cuda-profiler-api]}
variables:
  - set: {BUILD_TEST: '0', BLAS: OpenBLAS, USE_ROCM: '0', CMAKE_POLICY_VERSION_MINIMUM: '3.5'}
  - if: USE_CUDA=1
    set: {USE_SYSTEM_NCCL: '1', NCCL_ROOT: $CONDA_PREFIX}
  - if: USE_CUDNN=1
    set: {CUDNN_INCLUDE_DIR: $CONDA_PREFIX/include, CUDNN_LIBRARY: $CONDA_PREFIX/lib}
limits:
  - {when: '<2.4', cuda: '<=12.3'}
  - {when: '>=2.9', cuda: '>=12.0'}
  - {when: '>=2.12', cuda: '>=12.6', cudnn: '>=9.0'}
  - {when: '<2.3', cudnn: '>=7,<9'}
  - {when: '>=2.3', cudnn: '>=8.5'}

# The first row that fits counts.
commands:
  - when: '<2.9'
    install: {run: [python setup.py bdist_wheel], wheel: dist}
    develop: {run: [python setup.py develop]}
    libtorch: &libtorch
      run: [mkdir -p build-libtorch && cd build-libtorch && python ../tools/build_libtorch.py]
      parts: {lib: torch/lib, include: torch/include, share: torch/share}
  - install: {run: [python -m build --wheel --no-isolation --skip-dependency-check], wheel: dist}
    develop: {run: [python -m pip install --no-build-isolation --no-deps -v -e .]}
    libtorch: *libtorch

# Old names that are not NO_ and the name of a USE_ switch.
renamed: {NO_TEST: BUILD_TEST, NO_MIOPEN: USE_ROCM, NO_QNNPACK: USE_PYTORCH_QNNPACK}
# CMake variables that have the last word on a switch.
decided_by: {USE_CUDNN: CAFFE2_USE_CUDNN}
# Checks of what a switch leaves out.
skips:
  USE_DISTRIBUTED=0: [distributed, 'debug:launcher']
# The submodules that a setting does without. Wildcards are allowed.
unneeded:
  USE_SYSTEM_LIBS=1: ['*']
  USE_SYSTEM_SLEEF=1: [third_party/sleef]
  USE_FBGEMM=0: [third_party/fbgemm]
  USE_CUDA=0: [third_party/cutlass, third_party/cudnn_frontend, third_party/nccl/nccl]
