"""Parts of a version that is kept as text."""


def minor(version: str) -> str:
    return ".".join(version.split(".")[:2])


def major(version: str) -> str:
    return version.partition(".")[0]


def starts_with(version: str, prefix: str) -> bool:
    """By whole parts: 2.1.2 starts with 2.1, and 2.10.0 does not."""
    return f"{version}.".startswith(f"{prefix}.")
