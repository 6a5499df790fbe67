# What PyTorch's package metadata does not say, as of 2026-12-25. Its releases are in releases.yaml.
sources:
  releases: the wheels on PyPI and the CUDA builds on conda-forge, read by scripts/update_data.py
  builds: >-
    for those on PyTorch's index, pytorch/test-infra tools/scripts/generate_binary_build_matrix.py and
    pytorch/pytorch RELEASE.md; for CUDA 12.9 from 2.11 on, replicate/cog pkg/config/torch_compatibility.json,
    runpod/containers PR 162 and pytorch/pytorch issue 187834; from 2.15 on, third-party install logs, so there may be more
  companions: >-
    the wheels' metadata; where that gives a range, replicate/cog pkg/config/torch_compatibility.json and
    spack/spack-packages py_torchvision/package.py. That torchaudio 2.11.1 has no CUDA 12 build is inferred from
    pytorch/test-infra PR 8739
  conda_forge: a partial copy of conda-forge, so there may be more
  archs: >-
    pytorch/builder manywheel/build_cuda.sh (to 2.5); pytorch/pytorch PRs 158700, 164471, 175253 and 182849;
    torch/cuda/__init__.py of 2.13.0 and 2.14.1. Those of 2.15 and 2.16 are carried over
  numpy: spack/spack-packages py_torch and py_torchvision; pytorch/pytorch issue 107302; pytorch/vision issue 8460
  setuptools: mudler/LocalAI issue 2406; nerfstudio-project/gsplat PR 899; Requires-Dist of torch
  gcc: >-
    the README of each release for the oldest that works; pybind/pybind11 issue 4606 for the newest with which
    nvcc compiles its pybind11; the default is our choice
  refused_archs: >-
    supported_arches in torch/utils/cpp_extension.py of each wheel; for a source build, its
    select_compute_arch.cmake too

# What `envforge init` writes: the release that our own tests build.
starter: 2.13.0

index: https://download.pytorch.org/whl
companions: [torchvision, torchaudio]
# Outside the usual builds of most releases, so `cuda: 12` takes it only where there is no other.
last_choice_cuda: '12.9'
# The version to take where an index lacks the release's own. torchaudio 2.11.0 works with any later torch.
earlier_companions:
  - {cuda: '<13', name: torchaudio, lacking: 2.11.1, instead: 2.11.0}

# Limits that the packages do not declare themselves.
caps:
  - {when: '<2.3', requires: 'numpy<2', why: it was built for NumPy 1}
  - {when: '==2.3.*', with: torchvision, requires: 'numpy<2', why: its torchvision was built for NumPy 1}
  - {when: '<2.2', requires: 'setuptools<70', why: its cpp_extension imports packaging from pkg_resources}
  - {when: '>=2.2,<2.11', requires: 'setuptools<82', why: 'a precaution, as setuptools 82 has no pkg_resources'}

# In these two lists, the first row that fits counts.
gcc:
  - {when: '<2.2', default: 11, oldest: 8, newest_with_nvcc: 11}
  - {when: '<2.3', default: 13, oldest: 9, newest_with_nvcc: 11}
  - {when: '<2.12', default: 13, oldest: 9}
  - {when: '>=2.12', default: 14, oldest: 11}

archs:
  - {cuda: '<11.8', archs: 3.7 5.0 6.0 7.0 7.5 8.0 8.6}
  - {cuda: '==11.8', archs: 3.7 5.0 6.0 7.0 7.5 8.0 8.6 9.0}
  - {cuda: '<12.8', archs: 5.0 6.0 7.0 7.5 8.0 8.6 9.0}
  - {cuda: '<13', when: '>=2.8,<2.11', archs: 7.0 7.5 8.0 8.6 9.0 10.0 12.0}
  - {cuda: '>=12.8', when: '<2.17', archs: 7.5 8.0 8.6 9.0 10.0 12.0}

# Architectures that a toolkit has, but that its extension builder does not take.
refused_archs:
  - {when: '<2.0', archs: 8.9 9.0}
  - {when: '<2.1', archs: '8.7'}
  - {when: '<2.2', archs: 9.0a}
  - {when: '<2.6', archs: '10.0'}
  - {when: '<2.7', archs: 10.0a 10.1 10.1a 12.0 12.0a}
  - {when: '<2.8', archs: 10.3 10.3a 12.1 12.1a}
  - {when: '<2.9', archs: 11.0 11.0a}
  - {when: '>=2.9', archs: 10.1 10.1a}
  - {when: '<2.17', archs: 8.8 10.0f 12.0f}
# And those that only its CMake files refuse.
refused_in_source:
  - {when: '<2.4', archs: 9.0a}
