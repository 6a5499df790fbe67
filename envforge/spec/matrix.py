"""The `matrix:` key. Its values are checked as a spec's own are, once they are put in a variant."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, WithJsonSchema

from envforge.formats.validation import Invalid, Section

MAX_COMBINATIONS = 5000
_VALUE = {"type": ["string", "number", "boolean", "object"]}


def _present(value: Any) -> Any:
    if value is None:
        raise Invalid(
            "this value is empty",
            "Write a value, or remove this item. For a CPU image, write `cuda: [none]`.",
        )
    return value


Value = Annotated[Any, BeforeValidator(_present), WithJsonSchema(_VALUE)]
Values = Annotated[
    tuple[Value, ...],
    Field(min_length=1),
    BeforeValidator(lambda value: value if isinstance(value, list) else [value]),
    WithJsonSchema({"anyOf": [{"type": "array", "items": _VALUE}, _VALUE]}),
]


class Combination(Section):
    """A combination of values: one value for each key that is given."""

    python: Value = None
    torch: Value = None
    paddle: Value = None
    cuda: Value = None
    cudnn: Value = None
    compiler: Value = None
    build_from_source: Value = None


AXES = tuple(Combination.model_fields)


class Matrix(Section):
    """Each combination of these values is a variant, and each variant has its own image."""

    python: Values = ()
    torch: Values = ()
    """PyTorch releases. Each variant has either a `torch` release or a `paddle` release."""
    paddle: Values = ()
    cuda: Values = ()
    """CUDA versions. none gives a CPU image."""
    cudnn: Values = ()
    """cuDNN versions, for the variants that have CUDA."""
    compiler: Values = ()
    build_from_source: Values = ()
    """true builds the framework with the settings of the top-level `build_from_source`."""
    include: tuple[Combination, ...] = ()
    """Extra variants. A key that an entry leaves out gets its value from the top level of the spec."""
    exclude: tuple[Combination, ...] = ()
    """Leaves out each combination that has all the values of an entry."""
