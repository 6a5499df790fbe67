# Paddle's CPU releases for linux/amd64, as of 2026-12-25.
sources:
  releases: PyPI's file list of paddlepaddle, which showed no CPU build from 2.4.0 to 2.6.1
  numpy: NVIDIA/DALI PR 6487; PaddlePaddle/Paddle PR 64937
  setuptools: PaddlePaddle/Paddle issue 73449 and PR 76008; the first release with the fix is unconfirmed
  gcc: PaddlePaddle/docs docs/install/compile, which names gcc 8.2 and 12.2

# What `envforge init` writes: the release that our own tests build.
starter: 3.3.1

releases:
  2.6.2: {python: ['3.8', '3.9', '3.10', '3.11', '3.12']}
  3.0.0: {python: ['3.8', '3.9', '3.10', '3.11', '3.12', '3.13']}
  3.1.0: {python: ['3.9', '3.10', '3.11', '3.12', '3.13']}
  3.1.1: {python: ['3.9', '3.10', '3.11', '3.12', '3.13']}
  3.2.0: {python: ['3.9', '3.10', '3.11', '3.12', '3.13']}
  3.2.1: {python: ['3.9', '3.10', '3.11', '3.12', '3.13']}
  3.2.2: {python: ['3.9', '3.10', '3.11', '3.12', '3.13']}
  3.3.0: {python: ['3.9', '3.10', '3.11', '3.12', '3.13']}
  3.3.1: {python: ['3.9', '3.10', '3.11', '3.12', '3.13']}

# Limits that the packages do not declare themselves.
caps:
  - {when: '<3', requires: 'numpy<2', why: it was built for NumPy 1}
  - {when: '<3.3', requires: 'setuptools<80', why: its custom-op packaging predates setuptools 80}

gcc:
  - {when: '>=2', default: 12, oldest: 8}
