# The environment for working on envforge itself. After changing it or pyproject.toml, run `envforge render`.
name: envforge
python: 3.11
packages:
  pip: [".[dev]"]
tests:
  - name: offline
    run: python -m pytest -q tests/offline
