"""What is read from a wheel."""

import zipfile

import pytest
from packaging.version import Version
from support.packages import make_wheel

from envforge.common.platforms import AMD64, ARM64
from envforge.plan.wheel_facts import read_facts


@pytest.mark.parametrize(("platform", "compute_platform"), [(AMD64, "12.4"), (ARM64, "cpu")])
def test_a_pin_for_another_processor_does_not_count(tmp_path, platform, compute_platform):
    pin = "nvidia-cuda-runtime-cu12==12.4.127; platform_machine == 'x86_64'"
    with zipfile.ZipFile(make_wheel(tmp_path, "torch", "2.6.0", [pin])) as wheel:
        assert read_facts(wheel, Version("2.6.0"), platform).compute_platform == compute_platform
