"""The limits in our data, held against the real wheels."""

import pytest
from remotezip import RemoteZip
from support.plans import plan_of, texts

from envforge.host.settings import load_settings
from envforge.lock.catalog import WheelCatalog


@pytest.mark.slow
@pytest.mark.parametrize(("torch", "is_capped"), [("2.1.2", True), ("2.2.0", False), ("2.8.0", False)])
def test_setuptools_stays_below_70_exactly_where_torch_imports_pkg_resources(workspace, torch, is_capped):
    links = WheelCatalog(load_settings).links(load_settings().pip_index, "torch", "pip_index")
    link = next(link for link in links if link.name.startswith(f"torch-{torch}-cp311-cp311-manylinux"))
    with RemoteZip(link.location, allow_redirects=True) as wheel:
        source = wheel.read("torch/utils/cpp_extension.py").decode()
    assert ("from pkg_resources import" in source) == is_capped
    assert ("setuptools<70" in texts(plan_of(f"torch: {torch}").requests.pip)) == is_capped
