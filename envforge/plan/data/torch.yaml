# PyTorch's releases for linux/amd64, as of 2026-12-25.
sources:
  releases: PyPI's file lists and Requires-Dist of torch, torchvision and torchaudio, without free-threaded wheels
  companions: >-
    replicate/cog pkg/config/torch_compatibility.json (to 2.11); spack/spack-packages py_torchvision/package.py
    (2.12); the wheels' metadata (later)
  index: pytorch/test-infra tools/scripts/generate_binary_build_matrix.py
  conda_forge: the CPU builds seen in a partial copy of conda-forge, so there may be more
  numpy: spack/spack-packages py_torch and py_torchvision; pytorch/pytorch issue 107302; pytorch/vision issue 8460
  setuptools: mudler/LocalAI issue 2406; nerfstudio-project/gsplat PR 899; Requires-Dist of torch
  gcc: the README of each release for the oldest that works; the default is our choice

# What `envforge init` writes: the release that our own tests build.
starter: 2.13.0

index: https://download.pytorch.org/whl

# `without` lists the Python versions for which a companion has no wheel.
releases:
  1.13.0: {python: ['3.7', '3.8', '3.9', '3.10', '3.11'], companions: {torchvision: 0.14.0, torchaudio: 0.13.0}, without: {torchvision: ['3.11']}}
  1.13.1: {python: ['3.7', '3.8', '3.9', '3.10', '3.11'], companions: {torchvision: 0.14.1, torchaudio: 0.13.1}, without: {torchvision: ['3.11']}}
  2.0.0: {python: ['3.8', '3.9', '3.10', '3.11'], companions: {torchvision: 0.15.1, torchaudio: 2.0.1}}
  2.0.1: {python: ['3.8', '3.9', '3.10', '3.11'], companions: {torchvision: 0.15.2, torchaudio: 2.0.2}}
  2.1.0: {python: ['3.8', '3.9', '3.10', '3.11'], companions: {torchvision: 0.16.0, torchaudio: 2.1.0}}
  2.1.1: {python: ['3.8', '3.9', '3.10', '3.11'], companions: {torchvision: 0.16.1, torchaudio: 2.1.1}}
  2.1.2: {python: ['3.8', '3.9', '3.10', '3.11'], companions: {torchvision: 0.16.2, torchaudio: 2.1.2}}
  2.2.0: {python: ['3.8', '3.9', '3.10', '3.11', '3.12'], companions: {torchvision: 0.17.0, torchaudio: 2.2.0}}
  2.2.1: {python: ['3.8', '3.9', '3.10', '3.11', '3.12'], companions: {torchvision: 0.17.1, torchaudio: 2.2.1}}
  2.2.2: {python: ['3.8', '3.9', '3.10', '3.11', '3.12'], companions: {torchvision: 0.17.2, torchaudio: 2.2.2}}
  2.3.0: {python: ['3.8', '3.9', '3.10', '3.11', '3.12'], companions: {torchvision: 0.18.0, torchaudio: 2.3.0}}
  2.3.1: {python: ['3.8', '3.9', '3.10', '3.11', '3.12'], companions: {torchvision: 0.18.1, torchaudio: 2.3.1}}
  2.4.0: {python: ['3.8', '3.9', '3.10', '3.11', '3.12'], companions: {torchvision: 0.19.0, torchaudio: 2.4.0}}
  2.4.1: {python: ['3.8', '3.9', '3.10', '3.11', '3.12'], companions: {torchvision: 0.19.1, torchaudio: 2.4.1}}
  2.5.0: {python: ['3.9', '3.10', '3.11', '3.12', '3.13'], companions: {torchvision: 0.20.0, torchaudio: 2.5.0}, without: {torchvision: ['3.13']}}
  2.5.1: {python: ['3.9', '3.10', '3.11', '3.12', '3.13'], companions: {torchvision: 0.20.1, torchaudio: 2.5.1}, without: {torchvision: ['3.13']}}
  2.6.0: {python: ['3.9', '3.10', '3.11', '3.12', '3.13'], companions: {torchvision: 0.21.0, torchaudio: 2.6.0}}
  2.7.0: {python: ['3.9', '3.10', '3.11', '3.12', '3.13'], companions: {torchvision: 0.22.0, torchaudio: 2.7.0}}
  2.7.1: {python: ['3.9', '3.10', '3.11', '3.12', '3.13'], companions: {torchvision: 0.22.1, torchaudio: 2.7.1}}
  2.8.0: {python: ['3.9', '3.10', '3.11', '3.12', '3.13'], companions: {torchvision: 0.23.0, torchaudio: 2.8.0}}
  2.9.0: {python: ['3.10', '3.11', '3.12', '3.13', '3.14'], companions: {torchvision: 0.24.0, torchaudio: 2.9.0}}
  2.9.1: {python: ['3.10', '3.11', '3.12', '3.13', '3.14'], companions: {torchvision: 0.24.1, torchaudio: 2.9.1}}
  2.10.0: {python: ['3.10', '3.11', '3.12', '3.13', '3.14'], companions: {torchvision: 0.25.0, torchaudio: 2.10.0}}
  2.11.0: {python: ['3.10', '3.11', '3.12', '3.13', '3.14'], companions: {torchvision: 0.26.0, torchaudio: 2.11.0}}
  2.12.0: {python: ['3.10', '3.11', '3.12', '3.13', '3.14'], companions: {torchvision: 0.27.0, torchaudio: 2.11.1}}
  2.12.1: {python: ['3.10', '3.11', '3.12', '3.13', '3.14'], companions: {torchvision: 0.27.1, torchaudio: 2.11.1}}
  2.13.0: {python: ['3.10', '3.11', '3.12', '3.13', '3.14'], companions: {torchvision: 0.28.0, torchaudio: 2.11.1}}
  2.14.0: {python: ['3.10', '3.11', '3.12', '3.13', '3.14'], companions: {torchvision: 0.29.0, torchaudio: 2.11.1}}
  2.14.1: {python: ['3.10', '3.11', '3.12', '3.13', '3.14'], companions: {torchvision: 0.29.1, torchaudio: 2.11.1}}
  2.15.0: {python: ['3.11', '3.12', '3.13', '3.14', '3.15'], companions: {torchvision: 0.29.2, torchaudio: 2.11.1}}
  2.16.0: {python: ['3.11', '3.12', '3.13', '3.14', '3.15'], companions: {torchvision: 0.29.2, torchaudio: 2.11.1}}

conda_forge: [1.13.0, 1.13.1, 2.0.0, 2.1.0, 2.1.2, 2.3.0, 2.3.1, 2.4.0, 2.4.1, 2.5.1, 2.6.0, 2.7.0, 2.7.1, 2.8.0, 2.9.1,
  2.10.0, 2.12.1, 2.13.0, 2.14.1]

# Limits that the packages do not declare themselves.
caps:
  - {when: '<2.3', requires: 'numpy<2', why: it was built for NumPy 1}
  - {when: '==2.3.*', with: torchvision, requires: 'numpy<2', why: its torchvision was built for NumPy 1}
  - {when: '<2.2', requires: 'setuptools<70', why: its cpp_extension imports packaging from pkg_resources}
  - {when: '>=2.2,<2.11', requires: 'setuptools<82', why: 'a precaution, as setuptools 82 has no pkg_resources'}

# The first row that fits counts.
gcc:
  - {when: '<2.2', default: 11, oldest: 8}
  - {when: '<2.12', default: 13, oldest: 9}
  - {when: '>=2.12', default: 14, oldest: 11}
