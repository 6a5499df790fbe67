"""Faults of the machine around a container, made to happen with the real tools, and explained."""

import pytest
from support.failures import explained, in_image

MIRROR = "https://mirror.invalid"
WITH_NO_DNS = {
    "apt": "apt-get -o Acquire::Retries=0 update; apt-get install --yes no-such-package",
    "pip": f"pip download --retries=1 --index-url={MIRROR} six",
    "uv": f"UV_HTTP_RETRIES=0 uv pip install --dry-run --system --index-url={MIRROR} cowsay",
    "conda": f"CONDA_REMOTE_MAX_RETRIES=0 conda search --override-channels --channel={MIRROR}/main six",
    "git": f"git ls-remote {MIRROR}/ops.git",
}


@pytest.mark.slow
@pytest.mark.parametrize("tool", WITH_NO_DNS)
def test_a_container_with_no_dns(plain, tool):
    result = in_image(plain, WITH_NO_DNS[tool], "--pull=never", "--user=0")
    failure = "conda-unreachable" if tool == "conda" else "no-dns"  # conda does not say why it failed
    assert result.status != 0, result.out
    assert explained(result.out) == [failure], result.out


def test_a_low_limit_on_open_files(plain):
    script = "python -c 'files = [open(\"/dev/null\") for _ in range(2000)]'"
    result = in_image(plain, script, "--pull=never", "--ulimit=nofile=1024")
    assert explained(result.out) == ["too-many-open-files"]


def test_a_program_for_another_processor(plain):
    # An ELF file's processor is at byte 18. No emulator is registered for 0xff.
    script = r"cp /bin/true other; printf '\377' | dd of=other bs=1 seek=18 conv=notrunc; ./other"
    assert explained(in_image(plain, script, "--pull=never").out) == ["wrong-processor"]
