# The real PyTorch, from Debian's source package, which has no submodules: Debian's libraries take their place.
name: debian-torch
python: 3.11
torch: 2.6.0
base: envforge/debian:13
compiler: system
packages:
  apt:
    - flatbuffers-compiler-dev
    - libblas-dev
    - libcpp-httplib-dev
    - libcpuinfo-dev
    - libeigen3-dev
    - libflatbuffers-dev
    - libfmt-dev
    - libfp16-dev
    - libfxdiv-dev
    - liblapack-dev
    - libonnx-dev
    - libprotobuf-dev
    - libprotoc-dev
    - libpsimd-dev
    - libpthreadpool-dev
    - libsleef-dev
    - nlohmann-json3-dev
    - protobuf-compiler
    - pybind11-dev
build_from_source:
  repo: ./pytorch
  mode: develop
  build_type: debug  # with no optimisation it compiles sooner
  symbols: [aten/src/ATen/native/BinaryOps.cpp]
  before:
    - cd torch/csrc/jit/serialization && flatc --cpp --gen-mutable --scoped-enums mobile_bytecode.fbs
    # Debian installs the libraries in /usr/lib. Here they have to find each other.
    - sed -i '/^set(CMAKE_INSTALL_RPATH "")/s/""/"$ORIGIN"/' cmake/Dependencies.cmake
  env:
    USE_SYSTEM_LIBS: 1
    BLAS: Generic
    GENERIC_BLAS_LIBRARIES: blas
    ONNX_NAMESPACE: onnx
    USE_DISTRIBUTED: 0
    USE_FBGEMM: 0
    USE_ITT: 0
    USE_KINETO: 0
    USE_MKLDNN: 0
    USE_NNPACK: 0
    USE_NUMA: 0
    USE_PYTORCH_QNNPACK: 0
    USE_XNNPACK: 0
