# Written by envforge. When the variants change, write it again with:
#   envforge matrix envforge.yaml --format=github --install=.
name: envforge

on:
  push:
  pull_request:
  workflow_dispatch:

permissions:
  contents: read
  packages: write

jobs:
  build:
    name: ${{ matrix.name }}
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - {name: "envforge", only: "default", runner: "ubuntu-24.04", gpu: false}
    steps:
      - uses: actions/checkout@v5
        with:
          submodules: recursive
          persist-credentials: false
      - name: Install envforge
        env:
          VENV: ${{ runner.temp }}/envforge
          ENVFORGE_SOURCE: "${{ vars.ENVFORGE_SOURCE || '.' }}"
        run: |
          python3 -m venv "$VENV"
          "$VENV/bin/pip" install --quiet -- "${ENVFORGE_SOURCE:?Set this CI variable to what pip should install envforge from.}"
      - name: Build and verify
        env:
          VENV: ${{ runner.temp }}/envforge
          SPEC: "envforge.yaml"
          VARIANT: ${{ matrix.only }}
          HAS_GPU: ${{ matrix.gpu }}
          ON_DEFAULT_BRANCH: ${{ github.ref == format('refs/heads/{0}', github.event.repository.default_branch) }}
          REGISTRY: "ghcr.io"
          REGISTRY_USER: ${{ github.actor }}
          REGISTRY_PASSWORD: ${{ github.token }}
        run: |
          CACHE="$REGISTRY/${GITHUB_REPOSITORY,,}"
          set -- "$SPEC" --only "$VARIANT" --locked --junit envforge-junit.xml
          if [ -n "$REGISTRY" ] && [ -n "$REGISTRY_PASSWORD" ]; then
            printf %s "$REGISTRY_PASSWORD" | docker login --username "$REGISTRY_USER" --password-stdin "$REGISTRY"
          fi
          if [ -n "$CACHE" ]; then
            set -- "$@" --cache-from "$CACHE"
            if [ "$ON_DEFAULT_BRANCH" = true ]; then
              set -- "$@" --cache-to "$CACHE"
            fi
          fi
          if [ "$HAS_GPU" = true ]; then
            set -- "$@" --require-gpu
          fi
          "$VENV/bin/envforge" build "$@"
          "$VENV/bin/envforge" sbom "$SPEC" --only "$VARIANT" >envforge-sbom.json
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: envforge-${{ matrix.name }}
          path: |
            envforge-junit.xml
            envforge-sbom.json
