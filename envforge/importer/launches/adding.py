"""Puts the starts that the planner accepts in the spec, each once."""

from dataclasses import replace
from itertools import count
from typing import Any

from envforge.errors import InputError
from envforge.formats.validation import validate
from envforge.formats.yaml_text import flow_text
from envforge.formats.yaml_tree import parse_yaml
from envforge.importer.draft import Draft
from envforge.importer.launches.entries import entry_of
from envforge.importer.launches.start import Start, Unusable, require_few_starts
from envforge.importer.launches.variables import hide_secrets
from envforge.importer.report import Remarks
from envforge.importer.secrets import Secrets
from envforge.plan.launch.entries import plan_launches
from envforge.plan.model import Plan
from envforge.spec.launch import LaunchEntry


def with_launches(draft: Draft, starts: list[Start], remarks: Remarks, secrets: Secrets) -> Draft:
    require_few_starts(starts)
    # The first pass learns every secret, so that the second also finds each where nothing marks it.
    for _ in range(2):
        for start in starts:
            hide_secrets(start, secrets)
    plan = draft.plan()
    present = {entry.name: entry for entry in plan.project.spec.launch}
    passed = {text.partition("=")[0] for text in plan.project.spec.container.env}
    seen: dict[str, dict[str, Any]] = {}
    entries, to_pass = [], []
    for start in starts:
        try:
            entry, needed = entry_of(start, plan, secrets)
            if any(entry == other for other in seen.values()):
                continue
            names = (start.name + (f" {number}" if number > 1 else "") for number in count(1))
            name = next(name for name in names if name not in seen)
            seen[name], entry = entry, {**entry, "name": name}
            checked = _checked(entry, plan)
        except Unusable as why:
            remarks.left_out(start.place, f"`{start.name}`: {why}")
            continue
        if present.get(name, checked) != checked:
            remarks.left_out(start.place, f"`{name}`, since the spec has another entry of that name")
            continue
        remarks.took(start.place, f"the launch entry `{name}`")
        remarks.add(start.remarks)
        entries += [entry] if name not in present else []
        to_pass += [name for name in needed if name not in passed]
    return draft.with_value(["launch"], entries).with_value(
        ["container", "env"], list(dict.fromkeys(to_pass))
    )


def _checked(entry: dict[str, Any], plan: Plan) -> LaunchEntry:
    try:
        checked = validate(LaunchEntry, parse_yaml(flow_text(entry), ""))
        alone = replace(plan.project, spec=plan.project.spec.model_copy(update={"launch": (checked,)}))
        plan_launches(alone, plan.framework, plan.cuda)
    except InputError as fault:
        raise Unusable(fault.cause) from None
    return checked
