"""The variants of a matrix share one launch.json, so an entry that differs between them needs two names."""

from collections.abc import Sequence
from dataclasses import replace

from envforge.plan.launch.defaults import default_launches
from envforge.plan.launch.model import Launch
from envforge.plan.model import Plan


def exported_launches(plan: Plan) -> list[Launch]:
    """Under the names that they have in launch.json."""
    own = {launch.name for launch in plan.launches}
    defaults = default_launches(plan.python_framework, plan.cuda)
    launches = [*plan.launches, *(launch for launch in defaults if launch.name not in own)]
    return [replace(launch, name=plan.exported_as.get(launch.name, launch.name)) for launch in launches]


def with_shared_names(plans: Sequence[Plan]) -> tuple[Plan, ...]:
    """Each form of such an entry is named after the first variant that has it."""
    forms: dict[str, dict[str, str]] = {}
    texts = [{launch.name: repr(launch) for launch in exported_launches(plan)} for plan in plans]
    for plan, launches in zip(plans, texts, strict=True):
        for name, text in launches.items():
            forms.setdefault(name, {}).setdefault(text, f"{name} (as in {plan.project.label})")
    return tuple(
        replace(plan, exported_as={n: forms[n][text] for n, text in launches.items() if len(forms[n]) > 1})
        for plan, launches in zip(plans, texts, strict=True)
    )
