# What Paddle's package metadata does not say, as of 2026-12-25. Its releases are in releases.yaml.
sources:
  releases: the wheels on PyPI, read by scripts/update_data.py. It showed no CPU build from 2.4.0 to 2.6.1
  builds: >-
    for those on Paddle's index, PaddlePaddle/docs docs/install/pip/linux-pip_en.md of each release, and
    PaddlePaddle/Paddle issue 77102. The cuDNN of 3.x is unconfirmed: it is from PaddlePaddle/Paddle setup.py,
    issue 79388 and third-party install notes
  archs: cuobjdump on the wheel of 2.6.2; no other was read
  broken: PaddlePaddle/Paddle issues 57493 and 57472, and PR 56452
  numpy: NVIDIA/DALI PR 6487; PaddlePaddle/Paddle PR 64937
  setuptools: PaddlePaddle/Paddle issue 73449 and PR 76008; the first release with the fix is unconfirmed
  gcc: PaddlePaddle/docs docs/install/compile, which names gcc 8.2 and 12.2

# What `envforge init` writes: the release that our own tests build.
starter: 3.3.1

index: https://www.paddlepaddle.org.cn
# For `cuda: auto`, where no CUDA build is on PyPI.
default_cuda: '12.6'

# Limits that the packages do not declare themselves.
caps:
  - {when: '<3', requires: 'numpy<2', why: it was built for NumPy 1}
  - {when: '<3.3', requires: 'setuptools<80', why: its custom-op packaging predates setuptools 80}

gcc:
  - {when: '>=0', default: 12, oldest: 8}

archs:
  - {cuda: '==11.8', when: '==2.6.2', archs: 6.1 7.0 7.5 8.0 8.6}

# Releases that do not import on a base with a newer glibc than `glibc`.
broken:
  - {when: '>=2.5.0,<2.5.2', glibc: '2.31', why: it needs OpenSSL 1.1, instead: 2.5.2}
