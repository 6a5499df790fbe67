# What a capable engineer writes by hand. The `tools` context has micromamba, and `wheels` may have torch.
ARG BASE=debian:12-slim
FROM ${BASE}
RUN --mount=type=cache,target=/var/cache/apt --mount=type=cache,target=/var/lib/apt/lists \
    apt-get update && apt-get install --yes --no-install-recommends build-essential gdb git ca-certificates
COPY --from=tools bin/micromamba /usr/local/bin/
RUN --mount=type=cache,target=/root/.local/share/mamba --mount=type=secret,id=ca \
    MAMBA_ROOT_PREFIX=/root/.local/share/mamba micromamba create --yes --quiet --ssl-verify /run/secrets/ca \
    --prefix /opt/env --channel conda-forge python=3.11 pip conda ninja cmake
ENV PATH=/opt/env/bin:${PATH}
ARG TORCH_FROM
RUN --mount=type=cache,target=/root/.cache/pip --mount=type=secret,id=ca --mount=from=wheels,target=/wheels \
    pip install --cert /run/secrets/ca ${TORCH_FROM} torch==2.13.0+cpu
COPY requirements.txt /tmp/
RUN --mount=type=cache,target=/root/.cache/pip --mount=type=secret,id=ca \
    pip install --cert /run/secrets/ca --requirement /tmp/requirements.txt
WORKDIR /workspace
