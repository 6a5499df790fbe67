# Rendered by envforge: change the spec, not this file. Build it with `docker buildx build .devcontainer/py3.12-paddle3.3.1`.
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


# The base has no Python. This stage borrows apt's to run the installers, and stays out of the image.
FROM base AS installers
RUN --mount=type=secret,id=machine --mount=type=secret,id=ca-bundle,mode=0444 \
    --mount=type=bind,source=locked/uv.txt,target=/mnt/uv.txt \
    --mount=type=bind,source=locked/py-rattler.txt,target=/mnt/py-rattler.txt \
    /opt/envforge/scripts/fetch-installers /installers


FROM base AS tools
# A folder that COPY has to make gets the mode of the copied file, from Engine 28.1 on.
RUN --mount=type=secret,id=machine --mount=type=secret,id=ca-bundle,mode=0444 \
    mkdir /opt/envforge/bin /opt/envforge/locked /opt/envforge/extensions \
 && /opt/envforge/scripts/install-apt ca-certificates less procps
# conda, gdb, ninja, CMake, ccache and git have a prefix of their own, so they never limit the environment.
RUN --mount=type=secret,id=machine --mount=type=secret,id=ca-bundle,mode=0444 \
    --mount=type=cache,id=envforge,target=/var/cache/envforge \
    --mount=type=bind,from=installers,target=/mnt/installers \
    --mount=type=bind,source=locked/tools.txt,target=/mnt/tools.txt \
    /opt/envforge/scripts/install-conda /mnt/tools.txt /opt/envforge/conda \
 && /opt/envforge/scripts/configure-system /opt/envforge/conda /home/dev /workspace


# From here on, what changes least comes first.
FROM tools
# This is all the activation there is, so it holds for `docker exec` and every kind of shell.
ENV PATH=/opt/env/bin:/opt/envforge/bin:${PATH} \
    CONDA_PREFIX=/opt/env \
    CONDA_DEFAULT_ENV=/opt/env \
    CONDA_SHLVL=1 \
    LANG=C.UTF-8 \
    SHELL=/bin/bash

# Python, the compiler and the other conda packages.
RUN --mount=type=secret,id=machine --mount=type=secret,id=ca-bundle,mode=0444 \
    --mount=type=cache,id=envforge,target=/var/cache/envforge \
    --mount=type=bind,from=installers,target=/mnt/installers \
    --mount=type=bind,source=locked/conda.txt,target=/mnt/conda.txt \
    /opt/envforge/scripts/install-conda /mnt/conda.txt /opt/env \
 && /opt/envforge/scripts/prefer-runtime /opt/env \
 && /opt/envforge/scripts/finish /opt/env

# The framework.
RUN --mount=type=secret,id=machine --mount=type=secret,id=ca-bundle,mode=0444 \
    --mount=type=cache,id=envforge,target=/var/cache/envforge \
    --mount=type=bind,from=wheels,target=/mnt/wheels \
    --mount=type=bind,source=locked/framework.txt,target=/mnt/framework.txt \
    /opt/envforge/scripts/install-pip /mnt/framework.txt

# An isolated build would otherwise fetch the newest framework, and compile against that.
COPY --chmod=644 locked/build-constraints.txt /opt/envforge/locked/
COPY --chmod=666 scripts/envforge-pip.pth /opt/env/lib/python3.12/site-packages/
ENV CC=gcc \
    CXX=g++ \
    PIP_BUILD_CONSTRAINT=/opt/envforge/locked/build-constraints.txt \
    UV_BUILD_CONSTRAINT=/opt/envforge/locked/build-constraints.txt

# A name for whichever UID the container runs as: ssh, whoami and Node need one.
RUN sed -i -E 's/^(passwd|group):.*/& envforge/' /etc/nsswitch.conf \
 && "$CC" -x c -shared -fPIC -o /usr/lib/libnss_envforge.so.2 - <<'END'
/* An NSS module that names the caller's own UID and GID. It changes no file, and needs no privilege. */
#include <grp.h>
#include <nss.h>
#include <pwd.h>
#include <unistd.h>

enum nss_status _nss_envforge_getpwuid_r(uid_t uid, struct passwd *entry, char *text, size_t size, int *error) {
    if (uid != getuid()) return NSS_STATUS_NOTFOUND;
    *entry = (struct passwd){"dev", "x", uid, getgid(), "", "/home/dev", "/bin/bash"};
    return NSS_STATUS_SUCCESS;
}

enum nss_status _nss_envforge_getgrgid_r(gid_t gid, struct group *entry, char *text, size_t size, int *error) {
    static char *no_members[] = {0};
    if (gid != getgid()) return NSS_STATUS_NOTFOUND;
    *entry = (struct group){"dev", "x", gid, no_members};
    return NSS_STATUS_SUCCESS;
}
END

# What the launch entries and gdb rest on.
COPY --chmod=755 debug/ /opt/envforge/debug/
RUN /opt/envforge/debug/install /opt/env/lib/python3.12/site-packages paddle

# ccache for every compile, a precompiled header for the framework's, and a fast linker.
COPY --chmod=755 fast/ /opt/envforge/fast/
RUN /opt/envforge/fast/install

RUN --mount=type=secret,id=machine --mount=type=secret,id=ca-bundle,mode=0444 \
    --mount=type=cache,id=envforge,target=/var/cache/envforge \
    --mount=type=bind,from=wheels,target=/mnt/wheels \
    --mount=type=bind,source=locked/pip.txt,target=/mnt/pip.txt \
    /opt/envforge/scripts/install-pip /mnt/pip.txt

# Whatever pip, uv or conda installs later, it cannot replace Python or the framework.
COPY --chmod=644 locked/constraints.txt /opt/envforge/locked/
COPY --chmod=666 locked/conda-pinned.txt /opt/env/conda-meta/pinned
ENV PIP_CONSTRAINT=/opt/envforge/locked/constraints.txt \
    UV_CONSTRAINT=/opt/envforge/locked/constraints.txt

# USER and HOME are spelled out for UIDs that /etc/passwd does not know.
ENV USER=dev \
    HOME=/home/dev \
    WORKSPACE=/workspace \
    BUILD_DIR=/home/dev/.cache/build/96bb8160 \
    CMAKE_PREFIX_PATH=/opt/env \
    CMAKE_C_COMPILER_LAUNCHER=ccache \
    CMAKE_CXX_COMPILER_LAUNCHER=ccache \
    CCACHE_COMPILERCHECK="%compiler% --version" \
    CCACHE_NODIRECT=1 \
    PYDEVD_GDB_SCAN_SHARED_LIBRARIES=libdl.so,libc.so \
    PKG_CONFIG_PATH=/opt/env/lib/pkgconfig:/opt/env/share/pkgconfig \
    PADDLE_EXTENSION_DIR=/home/dev/.cache/build/96bb8160/paddle_extensions

# Only now, so that no step above leaves a cache in the image.
ENV PATH=/opt/envforge/fast/bin:${PATH} \
    CCACHE_PREFIX=/opt/envforge/fast/compile \
    CCACHE_PREFIX_CPP=/opt/envforge/fast/preprocess

USER 1000
WORKDIR /workspace
ENTRYPOINT []
CMD ["bash"]
