"""The `cuda:` and `cudnn:` keys."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from envforge.formats.validation import Invalid, Section
from envforge.spec.values import Text, is_off, one_of

AUTO = "auto"
NONE = "none"


def _cuda_version(text: str) -> str:
    if match := re.fullmatch(r"(?i)(?:cuda|cu|v)?[ -]?(\d\d)\.?(\d)", text, re.ASCII):
        return f"{match[1]}.{match[2]}"
    if match := re.fullmatch(r"(?i)(?:cuda|cu|v)?[ -]?(\d{1,2}(?:\.\d{1,2})?)(?:\.\d+)?", text, re.ASCII):
        return match[1]  # the toolkit's patch release is the lock's business
    if text.lower() in (AUTO, "true", "yes", "on"):
        return AUTO
    raise Invalid(f"`{text}` is not a CUDA version", "Write a version such as 12.4, or `auto`, or `none`.")


def _architecture(text: str) -> str:
    match = re.fullmatch(r"(?i)(?:sm_?)?([1-9]\d?)\.?(\d)([af]?)(\+PTX)?", text, re.ASCII)
    if not match or text in ("10", "11", "12"):
        remedy = "Write a compute capability such as 8.6, 9.0a or 9.0+PTX."
        raise Invalid(f"`{text}` is not a GPU architecture", remedy)
    return f"{match[1]}.{match[2]}{match[3].lower()}{(match[4] or '').upper()}"


Architectures = Annotated[
    tuple[Annotated[Text, AfterValidator(_architecture)], ...],
    # As people have it in TORCH_CUDA_ARCH_LIST.
    BeforeValidator(
        lambda value: re.findall(r"[^;,\s]+", value) if isinstance(value, str) else value,
        json_schema_input_type=list[Text] | Text,
    ),
]


class CudaSpec(Section):
    """CUDA in its long form."""

    version: Annotated[Text, AfterValidator(_cuda_version)] = AUTO
    """12.4, 12 for the best 12.x, or auto for the framework's default build."""
    archs: Architectures = ()
    """The GPU architectures to compile extensions for, such as 8.0 or 9.0+PTX."""
    source: (
        Annotated[
            str,
            one_of("conda-forge|nvidia-image", "a source of CUDA", "Write conda-forge or nvidia-image."),
        ]
        | None
    ) = Field(None, alias="from")
    """conda-forge or nvidia-image. Default: conda-forge from CUDA 12 on."""


def _long_form(value: Any) -> Any:
    version = value.get("version") if isinstance(value, dict) else value
    if is_off(version) or str(version).lower() == "cpu":
        return None
    return {"version": value} if isinstance(value, str) else value


def _cudnn(text: str) -> str:
    if is_off(text):
        return NONE
    if text.lower() in (AUTO, "true", "yes", "on"):
        return AUTO
    match = re.fullmatch(r"(?i)(?:cudnn|v)?[ -]?(\d{1,2}(\.\d{1,3}){0,3})", text, re.ASCII)
    if not match:
        raise Invalid(
            f"`{text}` is not a cuDNN version", "Write a version such as 9 or 8.9, or remove the key."
        )
    return match[1]


Cuda = Annotated[CudaSpec | None, BeforeValidator(_long_form, json_schema_input_type=CudaSpec | Text)]
Cudnn = Annotated[Text, AfterValidator(_cudnn)]
