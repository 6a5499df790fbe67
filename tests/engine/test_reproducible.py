"""Two builds from one lock, on an engine whose build cache is emptied between them."""

import pytest
from support.cli import envforge, write
from support.own_engine import own_engine

from envforge.host.settings import load_settings

pytestmark = pytest.mark.slow
LISTING = """
conda list --explicit --sha256 | sed 's#.*/##'
cd /opt/envforge/links/site-packages/
find . -type l -printf '%p %l\\n' | sort
find . -type f -exec sha256sum {} + | sort -k 2
"""


@pytest.mark.parametrize(
    "spec",
    [
        "python: 3.11\ntorch: 2.13.0\npackages: {conda: [pyyaml], pip: [rich]}",
        "python: 3.9\ncompiler: system\npackages: {conda: [numpy], pip: [sympy]}\n"
        "post_install: [python -c 'import sympy']",
    ],
    ids=["torch", "old-python"],
)
def test_site_packages_are_the_same_byte_for_byte(workspace, spec):
    write("envforge.yaml", f"name: test-reproducible\n{spec}")
    envforge("lock").ok()
    listings = []
    with own_engine(online=True) as engine:
        engine.copy_in(load_settings().stand_in)
        for _ in range(2):
            built = envforge("build", "--locked", "--no-verify", "--json", env=engine.env).ok()
            assert "install conda packages: done" in built.err
            image = built.environment["image"]
            listings.append(
                engine.docker(
                    "run", "--rm", "--pull=never", "--network=none", image, "sh", "-ec", LISTING
                ).splitlines()
            )
            engine.docker("rmi", image)
            engine.docker("builder", "prune", "--all", "--force")
    assert sum(line.endswith(".pyc") for line in listings[0]) > 2000
    assert sorted(set(listings[0]) ^ set(listings[1]))[:20] == []
