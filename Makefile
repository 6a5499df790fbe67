PYTHON ?= python3
BIN := .venv/bin

# The checkout has a config of its own, so that `registry: none` does not reach your other projects.
export ENVFORGE_CONFIG ?= $(CURDIR)/.venv/envforge/config.yaml
# The tests need Docker, also on a machine that has Podman.
export ENVFORGE_ENGINE ?= docker

.PHONY: demo test test-quick test-cuda-image test-all lint benchmark data schema downloader golden debian-torch machine editor screenshot

demo: machine
	$(BIN)/envforge build examples/torch/envforge.yaml

# The engine's tests run one at a time: small machines have gone down under several builds at once.
test: test-quick machine .venv/tools/bin/devcontainer editor | /usr/bin/newuidmap
	$(BIN)/pytest -m "not slow" tests/indexes tests/engine

test-quick: .venv/installed .venv/tools/bin/actionlint
	$(BIN)/pytest -m "not slow" --numprocesses=2 tests/offline

test-cuda-image: machine
	$(BIN)/pytest --slice=cuda -k test_the_cuda_example

# One at a time, and all of them even if one fails.
test-all: .venv/installed
	$(MAKE) --keep-going --jobs=1 test $$($(BIN)/python tests/slices.py | sed 's/[^ ]*/slice-&/g')

slice-%: machine .venv/tools/bin/devcontainer .venv/tools/bin/docker-registry
	$(BIN)/pytest --slice=$*

slice-debugger: editor

slice-engines: | /usr/bin/slirp4netns

slice-podman slice-apptainer: | /usr/bin/newuidmap

# What an administrator installs for Podman. The tests install Podman itself, for an account that they create.
/usr/bin/newuidmap:
	apt-get update
	apt-get install --yes --no-install-recommends uidmap

# For a bridge in a network namespace of its own. Installing them changes no firewall rule.
/usr/bin/slirp4netns:
	apt-get update
	apt-get install --yes --no-install-recommends iptables slirp4netns

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

screenshot: machine editor
	SCREENSHOT=$(CURDIR)/docs/debugger.png $(BIN)/pytest tests/engine/test_vscode.py -k torch_example

benchmark: machine .venv/tools/bin/devcontainer
	PYTHONPATH=tests $(BIN)/python benchmarks/compare.py $(BENCHMARK)

data: .venv/installed
	$(BIN)/python scripts/update_data.py

schema: .venv/installed
	$(BIN)/python scripts/update_schema.py >envforge/spec/envforge.schema.json

downloader: .venv/installed
	echo pypi-simple | $(BIN)/uv pip compile - --quiet --upgrade --generate-hashes --only-binary=:all: --no-annotate \
		--python-version=3.12 --python-platform=linux --custom-compile-command='make downloader' \
		--output-file=envforge/runtime/extensions/download.txt

golden: .venv/installed
	UPDATE_GOLDEN=1 $(BIN)/pytest tests/offline/test_golden_files.py

debian-torch: machine
	$(BIN)/python scripts/debian_torch/prepare.py .venv/debian-torch
	$(BIN)/envforge build .venv/debian-torch

machine: .venv/installed
	$(BIN)/envforge setup --yes --no-registry

editor: .venv/editor/bin/code-server | /usr/bin/chromium

.venv/editor/bin/code-server: scripts/install_test_tools.py | .venv/installed
	$(BIN)/python $< .venv/editor
	touch $@

/usr/bin/chromium:
	apt-get update
	apt-get install --yes --no-install-recommends chromium fonts-dejavu-core

.venv/tools/bin/actionlint: scripts/install_test_tools.py | .venv/installed
	$(BIN)/python $< .venv/tools
	touch $@

.venv/tools/bin/devcontainer: | .venv/tools/bin/actionlint
	PATH="$(CURDIR)/.venv/tools/bin:$$PATH" npm install --global --prefix .venv/tools --silent @devcontainers/cli@0.92.0

# Unpacked, not installed: the package would start a service.
.venv/tools/bin/docker-registry: | .venv/tools/bin/devcontainer
	cd .venv && { apt-get download docker-registry || { apt-get update && apt-get download docker-registry; }; }
	dpkg-deb --fsys-tarfile .venv/docker-registry_*.deb | tar -x -C .venv/tools --strip-components=2 ./usr/bin/docker-registry
	rm .venv/docker-registry_*.deb

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[dev]"
	touch $@
