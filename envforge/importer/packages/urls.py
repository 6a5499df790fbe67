"""What a requirement's URL tells of its package."""

import re
from typing import Any
from urllib.parse import unquote

from packaging.utils import canonicalize_name

from envforge.importer.versions.hints import framework_of

PACKAGE_OF_REPOSITORY = {
    "flash-attention": "flash-attn",
    "mamba": "mamba-ssm",
    "tiny-cuda-nn": "tinycudann",
    **{f"pytorch-{name}": f"torch-{name}" for name in ("scatter", "sparse", "cluster", "spline-conv")},
}


def is_wheel(url: str) -> bool:
    return re.split(r"[#?]", url)[0].endswith(".whl")


def repository_name(url: str) -> str:
    path = re.sub(r"^[^/]*//[^/]*|[?#].*", "", url)
    last = re.sub(r"(@.*|/(archive|releases)/.*(?<!\.whl))$", "", path).rstrip("/").rpartition("/")[2]
    return canonicalize_name(re.sub(r"(\.git|-\d.*|\.zip|\.tar\.gz)$", "", last))


def name_in(url: str, subdirectory: str | None) -> str:
    """A subdirectory such as bindings/torch is not the framework."""
    own, repository = repository_name(subdirectory or ""), repository_name(unquote(url))
    is_telling = own and own != "python" and not framework_of(own)
    return own if is_telling else PACKAGE_OF_REPOSITORY.get(repository, repository)


def over_https(address: str) -> str:
    """A repository that is named by SSH or git's own protocol. Any other address stays as it is."""
    https = re.sub(r"^git(\+git|\+ssh)?://(git@)?|^git\+git@", "git+https://", address)
    return re.sub(r"^(git\+https://[^/:@]+):(?!\d+/)", r"\1/", https)


def url_of(table: dict[str, Any]) -> str | None:
    """uv and Poetry write a repository or a file in the same way."""
    folder = f"#subdirectory={table['subdirectory']}" if "subdirectory" in table else ""
    if "git" in table:
        ref = next((f"@{table[key]}" for key in ("rev", "tag", "branch") if key in table), "")
        return f"git+{str(table['git']).removeprefix('git+')}{ref}{folder}"
    return f"{table['url']}{folder}" if "url" in table else None
