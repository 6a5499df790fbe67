# What every image is made of, as of 2026-12-25.
sources:
  python: conda-forge's python package; 3.8 is the oldest that uv fully supports
  glibc: the libc6 and g++ packages of each Debian and Ubuntu release
  apt_for_wheels: PaddlePaddle/PaddleOCR issue 12102; releases before 4.3 also link to X11's libraries
  sysroot: torch's wheels are manylinux_2_28 from 2.7 on, and programs link against them

python:
  default: '3.11'
  supported: ['3.8', '3.9', '3.10', '3.11', '3.12', '3.13', '3.14', '3.15']

default_base: debian:12-slim

# Packages are chosen for the glibc that the base's name implies. An unknown base is taken to have
# `oldest_glibc`, which is also the oldest that VS Code's server runs on.
oldest_glibc: '2.28'
glibc:
  'debian:11\b|bullseye|ubuntu:?20\.04|focal': '2.31'
  'ubuntu:?22\.04|jammy': '2.35'
  'debian:12\b|bookworm': '2.36'
  'ubuntu:?2[46]\.04|noble|debian:13\b|trixie': '2.39'  # or newer
# The g++ that `compiler: system` gets, which nvcc may not take.
system_gcc:
  'ubuntu:?20\.04|focal': 9
  'debian:11\b|bullseye': 10
  'ubuntu:?22\.04|jammy': 11
  'debian:12\b|bookworm': 12
  'ubuntu:?24\.04|noble': 13
  'debian:13\b|trixie': 14
unsupported_bases: '\b(alpine|centos|fedora|rockylinux|almalinux|archlinux|bionic|stretch)|ubuntu:?1[468]\.04'
# Of the names that imply no release, those whose release changes.
moving_bases: '(^|/)((debian|ubuntu)(:(latest|(old|un)*stable|testing|sid|rolling|devel)(-slim|-backports)?)?|python(:(latest|slim|[\d.]+(-slim)?))?)$'

default_gcc: 14
default_clang: 19

# The wheels that install everything else. They must run on the base's own Python, which may be 3.8.
installers:
  uv:
    version: 0.13.15
    sha256:
      amd64: 58264a947daa2a6da71cd7d63542c0cb3369e70aec905fa13d936d7c67c93b28
      arm64: 7f8d136d62775710dbcf4b00b784ffbee59151d6f6a68e5dc832505290fb4086
  py-rattler:
    version: 0.25.0
    sha256:
      amd64: b642304155f492c7dd3eb772df5e8e97942bff445ab8e343dc7a173e3efbfcf1
      arm64: 4520a66fa8d27d07e544275f76a3eef04e58ba83c37e505f6c2a5511837480ff

# apt packages in every image: git's pager, editor and ssh, and the `ps` that editors list processes with.
apt: [ca-certificates, less, nano, openssh-client, procps]
# apt packages for a wheel in the lock. From Ubuntu 24.04 and Debian 13 on, libglib2.0-0t64 provides glib's name.
apt_for_wheels:
  opencv-python: &opencv [libgl1, libglib2.0-0, libsm6, libxext6, libxrender1]
  opencv-contrib-python: *opencv
# conda packages in the tools' own prefix.
tools: [python 3.12.*, conda, gdb, ninja, cmake, ccache, git, make]
# These too; but a lock that lacks them is not stale, and its image does without.
optional_tools: [mold]
# For `clangd: true`. clang-tools lacks the built-in headers, such as stddef.h, which are in the second package.
clangd: [clang-tools 22.*, clang-22]
# conda packages beside every Python, and beside a conda-forge compiler.
runtime: [libstdcxx, libgomp]
beside_compiler: [binutils, 'sysroot_{subdir} 2.28.*']
# pip packages in every environment.
pip: [pip, setuptools, wheel, debugpy]
# The frameworks' dependencies. They share a layer with the packages above, so adding a package leaves them cached.
common_pip: [filelock, fsspec, jinja2, markupsafe, mpmath, networkx, numpy, packaging, pillow, protobuf, sympy,
  typing-extensions]
