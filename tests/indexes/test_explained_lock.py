"""A failed lock explains itself."""

import tarfile

from support.cli import write


def test_a_setup_py_that_fails_with_any_setuptools(lock, wheels, tmp_path):
    source = write(
        tmp_path / "old_ops-1/setup.py", "raise ImportError(\"No module named 'pkg_resources'\")"
    ).parent
    with tarfile.open(wheels / "old_ops-1.tar.gz", "w:gz") as tar:
        tar.add(source, source.name)
    result = lock("packages: {pip: [old-ops]}")
    assert result.status == 2
    assert "Known failure: No module named 'pkg_resources'\n    Cause: Old code imports" in result.err, (
        result.err
    )
