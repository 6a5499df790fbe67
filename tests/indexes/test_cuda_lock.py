"""The real solvers on real CUDA packages."""

from support.packages import locked, make_wheel


def cudnns():
    return [name for section in ("conda", "pip") for name in locked(section) if "cudnn" in name]


def test_the_toolkit_matches_the_wheel_and_the_wheel_gives_the_only_cudnn(lock):
    lock("torch: 2.6.0\ncuda: 12.4").ok()
    assert cudnns() == ["nvidia-cudnn-cu12"]
    assert locked("conda")["cuda-nvcc-impl"]["version"].startswith("12.4.")
    assert locked("tools")["cuda-gdb"]["version"].startswith("12.4.")
    assert not any(name.startswith("libcublas") for name in locked("conda"))


def test_conda_forge_gives_the_cudnn_that_a_wheel_lacks(lock, cli):
    lock("paddle: 2.6.2\ncuda: {version: 11.8, from: conda-forge}").ok()
    assert cudnns() == ["cudnn"]
    assert cli("plan", "--json").environment["cudnn"] == locked("conda")["cudnn"]["version"] == "8.9.7.29"


def test_nvidias_image_gets_no_second_toolkit(lock):
    lock("paddle: 2.6.2\ncuda: 11.8").ok()
    assert cudnns() == ["cudnn"]
    assert "cudatoolkit" not in locked("conda")


def test_no_package_can_bring_a_second_cudnn(lock, wheels):
    make_wheel(wheels, "envforge-test-a", "1.0", ["nvidia-cudnn-cu11"])
    from_pip = lock("paddle: 2.6.2\ncuda: 11.8\npackages: {pip: [envforge-test-a]}")
    from_pip.fails(2, "more than one cuDNN")
    from_conda = lock("torch: 2.6.0\ncuda: 12.4\npackages: {conda: [cudnn]}")
    from_conda.fails(2)
    assert "cudnn" in from_conda.err.lower()


def test_a_build_on_pytorchs_own_index_is_not_replaced_by_pypis(lock, wheels):
    result = lock("torch: 2.6.0\ncuda: 12.6")
    result.fails(3, "torch 2.6.0+cu126 is not in your wheel folders")
