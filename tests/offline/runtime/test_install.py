"""Compiling bytecode, and linking the CUDA libraries."""

from support.cli import write

from envforge.runtime.cuda.link_cuda import link_libraries
from envforge.runtime.install import bytecode


def test_a_source_is_compiled_again_only_when_its_content_changes(tmp_path):
    source = write(tmp_path / "package/a.py", "a = 1")
    write(tmp_path / "package/tests/test_a.py", "")
    assert list(bytecode.sources_under(str(tmp_path))) == [source]
    bytecode.compile_all([source])
    write(source, "a = 1")
    assert list(bytecode.sources_under(str(tmp_path))) == []
    write(source, "a = 2")
    assert list(bytecode.sources_under(str(tmp_path))) == [source]


def test_cudnn_comes_whole_from_its_first_source_and_the_driver_is_never_linked(tmp_path):
    for name in (
        "wheel/libcudnn.so.9",
        "toolkit/libcudnn_ops.so.8",
        "toolkit/libcublas.so.12",
        "toolkit/libcuda.so.1",
    ):
        write(tmp_path / name, "")
    link_libraries(tmp_path / "lib64", [tmp_path / "wheel", tmp_path / "toolkit"])
    assert {link.name: link.resolve().parent.name for link in (tmp_path / "lib64").iterdir()} == {
        "libcudnn.so.9": "wheel",
        "libcudnn.so": "wheel",
        "libcublas.so.12": "toolkit",
        "libcublas.so": "toolkit",
    }
