"""The compute platform, "cpu" or a CUDA version such as "12.1", that a label like +cu121 names."""

import re

from packaging.version import Version

CPU_LABEL = "cpu"
_VERSION_LABEL = r"(?:\+cpu|(?:\+cu|\.post)(?P<major>\d\d)(?P<minor>\d))\b"
_ANY_LABEL = r"(?i)(?<![a-z])(?:(?:cu|cuda[-_]?|post(?=1\d\d\b))(?P<major>9|1\d)\.?(?P<minor>\d)(?!\d)|cpu\b)"


def compute_platform_of(version: Version) -> str | None:
    """For a wheel's version, such as 2.6.0+cu124 or Paddle's 2.6.2.post112."""
    match = re.search(_VERSION_LABEL, str(version))
    return _platform(match) if match else None


def split_build_label(version: str) -> tuple[str, str] | None:
    """The release and the compute platform of a version that ends in a label."""
    match = re.fullmatch(rf"(?i)(?P<release>.*\d){_VERSION_LABEL}", version)
    return (match["release"], _platform(match)) if match else None


def find_compute_platform(text: str) -> str | None:
    """For a URL, a channel, a path or a conda build, with a part such as cu121, cuda-11.8 or cpu."""
    match = re.search(_ANY_LABEL, text)
    return _platform(match) if match else None


def _platform(match: re.Match[str]) -> str:
    return f"{match['major']}.{match['minor']}" if match["major"] else CPU_LABEL
