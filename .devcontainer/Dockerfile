# Rendered by envforge: change the spec, not this file. Build it with `docker buildx build .devcontainer`.
#
# What belongs to one machine comes in through these, all optional, and reaches no layer:
#   --secret id=machine,src=FILE      proxy and mirror variables, as NAME='value' lines
#   --secret id=ca-bundle,src=FILE    the certificates to trust
#   --build-context wheels=FOLDER     locked wheels that the machine has on disk

ARG BASE=debian:12-slim

FROM scratch AS wheels

FROM ${BASE} AS base
# hadolint ignore=DL3002
USER 0:0
COPY --chmod=755 scripts/ /opt/envforge/scripts/
RUN --mount=type=secret,id=machine --mount=type=secret,id=ca-bundle,mode=0444 \
    mkdir /opt/envforge/bin /opt/envforge/locked \
 && /opt/envforge/scripts/install-apt ca-certificates less procps


# The base has no Python. This stage borrows apt's to fetch the installers, and stays out of the image.
FROM base AS installers
RUN --mount=type=secret,id=machine --mount=type=secret,id=ca-bundle,mode=0444 \
    /opt/envforge/scripts/install-apt python3-pip
COPY locked/uv.txt locked/py-rattler.txt /opt/envforge/locked/
RUN --mount=type=secret,id=machine --mount=type=secret,id=ca-bundle,mode=0444 \
    /opt/envforge/scripts/fetch-installers /installers


# conda, gdb, ninja, CMake, ccache and git have a prefix of their own, so they never limit the environment.
FROM installers AS tools
COPY locked/tools.txt /opt/envforge/locked/
RUN --mount=type=secret,id=machine --mount=type=secret,id=ca-bundle,mode=0444 \
    --mount=type=cache,id=envforge,target=/var/cache/envforge \
    PYTHONPATH=/installers /opt/envforge/scripts/online /usr/bin/python3 \
    /opt/envforge/scripts/install_conda.py /opt/envforge/locked/tools.txt /opt/envforge/conda \
 && /opt/envforge/conda/bin/python -S /opt/envforge/scripts/bytecode.py


# From here on, what changes least comes first.
FROM base
COPY --from=tools /opt/envforge/conda /opt/envforge/conda
COPY --from=installers /installers/bin/uv /opt/envforge/bin/
RUN /opt/envforge/scripts/configure-system /opt/envforge/conda /home/dev /workspace
# This is all the activation there is, so it holds for `docker exec` and every kind of shell.
ENV PATH=/opt/env/bin:/opt/envforge/bin:${PATH} \
    CONDA_PREFIX=/opt/env \
    CONDA_DEFAULT_ENV=/opt/env \
    CONDA_SHLVL=1 \
    LANG=C.UTF-8

# Python, the compiler and the other conda packages.
COPY --chmod=644 locked/conda.txt /opt/envforge/locked/
RUN --mount=type=secret,id=machine --mount=type=secret,id=ca-bundle,mode=0444 \
    --mount=type=cache,id=envforge,target=/var/cache/envforge \
    --mount=type=bind,from=installers,source=/installers,target=/mnt/installers \
    PYTHONPATH=/mnt/installers /opt/envforge/scripts/online /opt/envforge/conda/bin/python \
    /opt/envforge/scripts/install_conda.py /opt/envforge/locked/conda.txt /opt/env \
 && /opt/envforge/scripts/prefer-runtime /opt/env \
 && /opt/envforge/scripts/finish /opt/env

# An isolated build would otherwise fetch the newest framework, and compile against that.
COPY --chmod=644 locked/build-constraints.txt /opt/envforge/locked/
COPY --chmod=666 scripts/envforge-pip.pth /opt/env/lib/python3.11/site-packages/
ENV CC=gcc \
    CXX=g++ \
    PIP_BUILD_CONSTRAINT=/opt/envforge/locked/build-constraints.txt \
    UV_BUILD_CONSTRAINT=/opt/envforge/locked/build-constraints.txt

# What the launch entries and gdb rest on.
COPY --chmod=755 debug/ /opt/envforge/debug/
RUN /opt/envforge/debug/install /opt/env/lib/python3.11/site-packages

COPY --chmod=644 locked/pip.txt /opt/envforge/locked/
RUN --mount=type=secret,id=machine --mount=type=secret,id=ca-bundle,mode=0444 \
    --mount=type=cache,id=envforge,target=/var/cache/envforge \
    --mount=type=bind,from=wheels,target=/mnt/wheels \
    /opt/envforge/scripts/install-pip /opt/envforge/locked/pip.txt

# Whatever pip, uv or conda installs later, it cannot replace Python or the framework.
COPY --chmod=644 locked/constraints.txt /opt/envforge/locked/
COPY --chmod=666 locked/conda-pinned.txt /opt/env/conda-meta/pinned
ENV PIP_CONSTRAINT=/opt/envforge/locked/constraints.txt \
    UV_CONSTRAINT=/opt/envforge/locked/constraints.txt

# The project is imported from the mounted workspace.
COPY --chmod=666 locked/workspace.pth /opt/env/lib/python3.11/site-packages/

# USER and HOME are spelled out for UIDs that /etc/passwd does not know.
ENV USER=dev \
    HOME=/home/dev \
    WORKSPACE=/workspace \
    BUILD_DIR=/home/dev/.cache/build/93ba6619 \
    CMAKE_PREFIX_PATH=/opt/env \
    CMAKE_C_COMPILER_LAUNCHER=ccache \
    CMAKE_CXX_COMPILER_LAUNCHER=ccache \
    PYDEVD_GDB_SCAN_SHARED_LIBRARIES=libdl.so,libc.so \
    PKG_CONFIG_PATH=/opt/env/lib/pkgconfig:/opt/env/share/pkgconfig

USER 1000
WORKDIR /workspace
ENTRYPOINT []
CMD ["bash"]
