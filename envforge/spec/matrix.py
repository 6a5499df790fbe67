"""The `matrix:` key. Its values are checked as a spec's own are, once they are put in a variant."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, WithJsonSchema

from envforge.formats.validation import Invalid, Section

MAX_COMBINATIONS = 5000
_VALUE = {"type": ["string", "number", "boolean", "object"]}


def _present(value: Any) -> Any:
    if value is None:
        raise Invalid("this value is empty", "Write one, or remove it. A CPU image is `cuda: [none]`.")
    return value


Value = Annotated[Any, BeforeValidator(_present), WithJsonSchema(_VALUE)]
Values = Annotated[
    tuple[Value, ...],
    Field(min_length=1),
    BeforeValidator(lambda value: value if isinstance(value, list) else [value]),
    WithJsonSchema({"anyOf": [{"type": "array", "items": _VALUE}, _VALUE]}),
]


class Combination(Section):
    """One value for each of some keys."""

    python: Value = None
    torch: Value = None
    paddle: Value = None
    cuda: Value = None
    cudnn: Value = None
    compiler: Value = None
    build_from_source: Value = None


AXES = tuple(Combination.model_fields)


class Matrix(Section):
    """Each combination of these values is a variant, with an image of its own."""

    python: Values = ()
    torch: Values = ()
    """A variant has one of these, or one of `paddle`."""
    paddle: Values = ()
    cuda: Values = ()
    """none is the CPU."""
    cudnn: Values = ()
    """For the variants that have CUDA."""
    compiler: Values = ()
    build_from_source: Values = ()
    """true takes the settings of the spec's own `build_from_source`."""
    include: tuple[Combination, ...] = ()
    """Further variants. The keys that one leaves out are the spec's own."""
    exclude: tuple[Combination, ...] = ()
    """Leaves out each combination that has all the values of an entry."""
