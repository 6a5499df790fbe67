"""The processors that an image can be for, as each tool names them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Platform:
    arch: str
    """Docker's word."""
    machine: str
    """uname's, and a wheel's."""
    conda: str

    def __str__(self) -> str:
        return f"linux/{self.arch}"

    @property
    def markers(self) -> dict[str, str]:
        """What a requirement's marker sees in an image, but for its Python."""
        system = {"os_name": "posix", "sys_platform": "linux", "platform_system": "Linux"}
        return {**system, "platform_machine": self.machine, "extra": ""}


AMD64 = Platform("amd64", "x86_64", "linux-64")
ARM64 = Platform("arm64", "aarch64", "linux-aarch64")
PLATFORMS = {str(platform): platform for platform in (AMD64, ARM64)}
