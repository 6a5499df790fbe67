# How PyTorch is built from its source, as of 2026-12-26.
sources:
  commands: >-
    the README of each release; pytorch/pytorch PRs 180247 and 180248; tools/build_libtorch.py before and after
    them. The build files were read at scattered revisions, some in forks, and not at each release's tag
  requires: >-
    Requires-Dist of each release's wheel; pyproject.toml on both sides of PR 180247. What Caffe2 needs is
    unconfirmed
  conda: conda-forge/pytorch-cpu-feedstock recipe/meta.yaml for 2.13. The first release to need cuFile is unconfirmed
  switches: cmake/EnvVarForwarding.cmake, earlier tools/setup_helpers/cmake.py; PRs 8555 and 34831 for the old names
  limits: >-
    share/cmake/Caffe2/public/cuda.cmake in the wheels for the oldest CUDA; the README for the oldest cuDNN;
    spack/spack-packages py_torch for the newest of each; issue 150167 for CMake 4; issue 152756 for CUDA 12.9. That
    CUDA 13 needs 2.9 is inferred from the builds that were published
  unneeded: >-
    check_submodules in setup.py, later cmake/PreBuildSteps.cmake. Which switch does without which submodule is
    inferred from their names

repo: https://github.com/pytorch/pytorch
companions:
  torchvision: https://github.com/pytorch/vision
  torchaudio: https://github.com/pytorch/audio
version_file: version.txt
keeps_git: false
# Every tensor passes through here.
sample: {file: c10/core/TensorImpl.cpp, function: 'c10::TensorImpl::TensorImpl'}

# Every row that fits counts.
requires:
  - packages: [pyyaml, packaging, requests, six, typing-extensions]
  - {when: '>=2.0', packages: [filelock, sympy, networkx, jinja2]}
  - {when: '>=2.1', packages: [fsspec]}
  - {when: '>=2.2', packages: ['typing-extensions>=4.8']}
  - {when: '>=2.6', packages: ['typing-extensions>=4.10']}
  - {when: '>=2.15', packages: ['typing-extensions>=4.13']}
  - {when: '>=2.16', packages: ['typing-extensions>=4.15']}
  - {when: '>=2.5,<2.7', packages: ['sympy==1.13.1']}
  - {when: '>=2.7', packages: ['sympy>=1.13.3']}
  - {when: '>=2.9', packages: [build, 'networkx>=2.5.1', 'fsspec>=0.8.5']}
  - {when: '<2.8', packages: ['cmake>=3.21,<4']}
  - {when: '<2.10', packages: ['setuptools<80']}
  - {when: '>=2.10,<2.13', packages: ['setuptools>=70.1,<82']}
  - {when: '>=2.13', packages: ['setuptools>=77.0.3,<82', 'packaging>=24.2']}
  - {when: '>=2.14', packages: ['scikit-build-core>=1.0']}
  # Later ones refuse the modules that the bundled protoc writes.
  - {when: '<2.4', if: BUILD_CAFFE2=1, packages: ['protobuf<3.21']}
conda:
  # The pthreads build can hang when torch calls it from an OpenMP region.
  - {if: BLAS=OpenBLAS, packages: [openblas], builds: {openblas: 'openmp_*'}}
  - {if: USE_CUDA=1, packages: [cuda-nvtx-dev, cuda-cupti-dev, cuda-nvml-dev, cuda-profiler-api]}
  - {when: '>=2.5', if: USE_CUDA=1, packages: [libcufile-dev]}
variables:
  - set: {BUILD_TEST: '0', BLAS: OpenBLAS, USE_ROCM: '0', USE_XPU: '0', CMAKE_POLICY_VERSION_MINIMUM: '3.5'}
  - if: BLAS=OpenBLAS
    set: {OpenBLAS_HOME: $CONDA_PREFIX}
  - if: USE_CUDA=1
    set: {USE_SYSTEM_NCCL: '1', NCCL_ROOT: $CONDA_PREFIX, NCCL_INCLUDE_DIR: $CONDA_PREFIX/include}
  - if: USE_CUDNN=1
    set: {CUDNN_INCLUDE_DIR: $CONDA_PREFIX/include, CUDNN_LIBRARY: $CONDA_PREFIX/lib}
limits:
  - {when: '<2.0', cuda: '>=10.2', cudnn: '>=7'}
  - {when: '>=2.0', cuda: '>=11.0', cudnn: '>=8'}
  - {when: '<2.3', cudnn: '<9'}
  - {when: '>=2.3', cudnn: '>=8.5'}
  - {when: '<2.4', cuda: '<=12.3'}
  # Its CMake package links to libnvToolsExt, which CUDA 12.9 removed.
  - {when: '<2.8', cuda: '<12.9'}
  - {when: '<2.9', cuda: '<13'}
  - {when: '>=2.9', cuda: '>=12.0'}
  - {when: '>=2.12', cuda: '>=12.1', cudnn: '>=9.0'}
  - {when: '>=2.14', cuda: '>=12.6'}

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

# Switches that guides write as NO_ and the rest of the name.
negated: [
  BUILD_CAFFE2, BUILD_CAFFE2_OPS, BUILD_TEST, USE_CUDA, USE_CUDNN, USE_DISTRIBUTED, USE_FBGEMM, USE_FFMPEG, USE_GLOO,
  USE_GLOO_IBVERBS, USE_ITT, USE_KINETO, USE_MKLDNN, USE_MPI, USE_NCCL, USE_NNPACK, USE_NUMA, USE_NUMPY, USE_OPENCV,
  USE_OPENMP, USE_PYTORCH_QNNPACK, USE_ROCM, USE_SYSTEM_NCCL, USE_TENSORPIPE, USE_XNNPACK, USE_XPU,
]
# Those whose name has changed too.
renamed: {NO_MIOPEN: USE_ROCM, NO_QNNPACK: USE_PYTORCH_QNNPACK}
# What the spec may not set, and why.
reserved: {CMAKE_INSTALL_PREFIX: torch's build refuses it}
# CMake variables that have the last word on a switch.
decided_by: {USE_CUDNN: CAFFE2_USE_CUDNN}
# What the `source` check imports. Caffe2 is left out by default, and gone from 2.4.
imports:
  - {when: '<2.4', if: BUILD_CAFFE2=1, packages: [caffe2.python.core]}
# Checks of what a switch leaves out.
skips:
  USE_DISTRIBUTED=0: [distributed, 'debug:launcher']
# The submodules that a setting does without. Wildcards are allowed.
unneeded:
  USE_SYSTEM_LIBS=1: ['*']
  USE_SYSTEM_BENCHMARK=1: [third_party/benchmark]
  USE_SYSTEM_CPUINFO=1: [third_party/cpuinfo]
  USE_SYSTEM_EIGEN_INSTALL=1: [third_party/eigen]
  USE_SYSTEM_FP16=1: [third_party/FP16]
  USE_SYSTEM_FXDIV=1: [third_party/FXdiv]
  USE_SYSTEM_GLOO=1: [third_party/gloo]
  USE_SYSTEM_NVTX=1: [third_party/NVTX]
  USE_SYSTEM_ONNX=1: [third_party/onnx]
  USE_SYSTEM_PSIMD=1: [third_party/psimd]
  USE_SYSTEM_PTHREADPOOL=1: [third_party/pthreadpool]
  USE_SYSTEM_PYBIND11=1: [third_party/pybind11]
  USE_SYSTEM_SLEEF=1: [third_party/sleef]
  USE_SYSTEM_XNNPACK=1: [third_party/XNNPACK]
  BUILD_CUSTOM_PROTOBUF=0: [third_party/protobuf]
  USE_CUDA=0: [third_party/cub, third_party/cudnn_frontend, third_party/cutlass, third_party/flash-attention, third_party/nccl/nccl]
  USE_SYSTEM_NCCL=1: [third_party/nccl/nccl]
  USE_ROCM=0: [third_party/aiter, third_party/composable_kernel]
  BUILD_TEST=0: [third_party/benchmark]
  USE_DISTRIBUTED=0: [third_party/gloo, third_party/tensorpipe]
  USE_FBGEMM=0: [third_party/fbgemm]
  USE_MKLDNN=0: [third_party/ideep]
  USE_NNPACK=0: [third_party/NNPACK]
  USE_XNNPACK=0: [third_party/XNNPACK]
  USE_ITT=0: [third_party/ittapi]
# Its setup.py refuses even those if they are empty, so the image's copy of each gets the files that it looks for.
# Not LICENSE, since making a wheel fails on one that it cannot identify.
placeholders: [LICENSE.md, third_party/asmjit/CMakeLists.txt, external/asmjit/CMakeLists.txt]
