# NVIDIA's toolkits for linux/amd64, as of 2026-12-25.
sources:
  compilers: >-
    spack/spack-packages build_systems/cuda.py and crt/host_config.h of the toolkits. gcc is held to 12 for
    CUDA 12.4 by conda-forge's package
  drivers: the driver tables of NVIDIA's CUDA release notes and compatibility guide
  images: >-
    doc/supported-tags.md of NVIDIA's container-images/cuda (August 2025), for tags with no cuDNN of their own;
    from 13.1 on, replicate/cog pkg/config/cuda_compatibility.json (May 2026). NVIDIA deletes old tags
  archs: '`nvcc --list-gpu-arch` of 11.8, 12.4 and 13.0; spack build_systems/cuda.py for the others'
  cudnn: a partial copy of conda-forge, so there may be more

# For `cuda: auto` with no framework.
default: '12.9'
# conda-forge has the libraries alone before this one.
first_conda_nvcc: '12.0'

# A toolkit that is not listed, or a key that is missing, takes its compilers from the row before it.
toolkits:
  '10.2': {gcc: 8, clang: 8, driver: '440.33'}
  '11.2': {gcc: 9, clang: 11, driver: 460.32.03, image: 'nvidia/cuda:11.2.2-devel-ubuntu20.04'}
  '11.6': {gcc: 11, clang: 13, driver: 510.47.03, image: 'nvidia/cuda:11.6.2-devel-ubuntu20.04'}
  '11.7': {gcc: 11, clang: 13, driver: 515.48.07, image: 'nvidia/cuda:11.7.1-devel-ubuntu22.04'}
  '11.8': {gcc: 11, clang: 14, driver: 520.61.05, image: 'nvidia/cuda:11.8.0-devel-ubuntu22.04'}
  '12.0': {gcc: 12, clang: 14, driver: 525.85.12, image: 'nvidia/cuda:12.0.1-devel-ubuntu22.04'}
  '12.1': {gcc: 12, clang: 15, driver: 530.30.02, image: 'nvidia/cuda:12.1.1-devel-ubuntu22.04'}
  '12.2': {gcc: 12, clang: 15, driver: 535.104.05, image: 'nvidia/cuda:12.2.2-devel-ubuntu22.04'}
  '12.3': {gcc: 12, clang: 16, driver: 545.23.08, image: 'nvidia/cuda:12.3.2-devel-ubuntu22.04'}
  '12.4': {gcc: 12, clang: 17, driver: 550.54.15, image: 'nvidia/cuda:12.4.1-devel-ubuntu22.04'}
  '12.5': {gcc: 13, clang: 17, driver: 555.42.06, image: 'nvidia/cuda:12.5.1-devel-ubuntu22.04'}
  '12.6': {gcc: 13, clang: 18, driver: 560.35.05, image: 'nvidia/cuda:12.6.3-devel-ubuntu22.04'}
  '12.8': {gcc: 14, clang: 19, driver: 570.124.06, image: 'nvidia/cuda:12.8.1-devel-ubuntu22.04'}
  '12.9': {gcc: 14, clang: 19, driver: 575.57.08, image: 'nvidia/cuda:12.9.1-devel-ubuntu22.04'}
  '13.0': {gcc: 15, clang: 20, driver: 580.65.06, image: 'nvidia/cuda:13.0.0-devel-ubuntu22.04'}
  '13.1': {gcc: 15, clang: 21, driver: 590.48.01, image: 'nvidia/cuda:13.1.1-cudnn-devel-ubuntu22.04'}
  '13.2': {gcc: 15, driver: 595.58.03, image: 'nvidia/cuda:13.2.1-cudnn-devel-ubuntu22.04'}
  '13.3': {gcc: 15, driver: 610.43.02}

# The oldest driver that runs every toolkit of a major version.
drivers: {'11': 450.80.02, '12': 525.60.13, '13': '580'}

# The toolkits that compile for each architecture.
archs:
  '3.5': <12
  '3.7': <12
  '5.0': <13
  '5.2': <13
  '5.3': <13
  '6.0': <13
  '6.1': <13
  '6.2': <13
  '7.0': <13
  '7.2': <13
  '7.5': '>=10'
  '8.0': '>=11'
  '8.6': '>=11.1'
  '8.7': '>=11.4'
  '8.8': '>=13'
  '8.9': '>=11.8'
  '9.0': '>=11.8'
  '9.0a': '>=12'
  '10.0': '>=12.8'
  '10.0a': '>=12.8'
  '10.0f': '>=12.9'
  '10.1': '>=12.8,<13'
  '10.1a': '>=12.8,<13'
  '10.3': '>=12.9'
  '10.3a': '>=12.9'
  '11.0': '>=13'
  '11.0a': '>=13'
  '12.0': '>=12.8'
  '12.0a': '>=12.8'
  '12.0f': '>=12.9'
  '12.1': '>=12.9'
  '12.1a': '>=12.9'

# Only Arm machines have these GPUs, so they are never among the defaults.
arm_only_archs: ['5.3', '6.2', '7.2', '8.7', '10.1', '11.0']

# conda-forge's newest cuDNN of each major version, by CUDA's major version.
cudnn:
  '10': [7.6.5.32, 8.1.0.77]
  '11': [8.9.7.29, 9.10.1.4]
  '12': [8.9.7.29, 9.10.2.21]
  '13': [9.20.0.48]

# conda packages, from CUDA 12 on: the compiler, and each library that the wheel does not bring.
compiler: [cuda-nvcc-impl, cuda-cudart-dev, cuda-cccl, cuda-driver-dev, cuda-profiler-api, cuda-cuobjdump]
libraries:
  cublas: libcublas-dev
  cufft: libcufft-dev
  curand: libcurand-dev
  cusolver: libcusolver-dev
  cusparse: libcusparse-dev
  nvrtc: cuda-nvrtc-dev
# What conda's cuDNN depends on, and NVIDIA's image has already.
in_nvidia_image: [cudatoolkit, libcublas, cuda-nvrtc]
