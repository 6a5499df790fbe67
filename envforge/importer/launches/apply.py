"""Puts the starts that the planner accepts in the spec, each once."""

from dataclasses import replace
from itertools import count
from typing import Any

from envforge.errors import InputError
from envforge.formats.validation import validate
from envforge.formats.yaml_text import flow_text
from envforge.formats.yaml_tree import parse_yaml
from envforge.importer.draft import Draft
from envforge.importer.launches.candidate import LaunchCandidate, Unusable, require_few_candidates
from envforge.importer.launches.entries import entry_of
from envforge.importer.launches.variables import hide_secrets
from envforge.importer.report import ImportLog
from envforge.importer.secrets import Secrets
from envforge.plan.launch.entries import plan_launches
from envforge.plan.model import Plan
from envforge.spec.launch import LaunchEntry


def with_launches(draft: Draft, candidates: list[LaunchCandidate], log: ImportLog, secrets: Secrets) -> Draft:
    require_few_candidates(candidates)
    # The first pass learns every secret, so that the second also finds each where nothing marks it.
    for _ in range(2):
        for candidate in candidates:
            hide_secrets(candidate, secrets)
    plan = draft.plan()
    present = {entry.name: entry for entry in plan.project.spec.launch}
    passed = {text.partition("=")[0] for text in plan.project.spec.container.env}
    seen: dict[str, dict[str, Any]] = {}
    entries, to_pass = [], []
    for candidate in candidates:
        try:
            entry, needed = entry_of(candidate, plan, secrets)
            if any(entry == other for other in seen.values()):
                continue
            names = (candidate.name + (f" {number}" if number > 1 else "") for number in count(1))
            name = next(name for name in names if name not in seen)
            seen[name], entry = entry, {**entry, "name": name}
            checked = _checked(entry, plan)
        except Unusable as why:
            log.left_out(candidate.place, f"`{candidate.name}`: {why}")
            continue
        if present.get(name, checked) != checked:
            log.left_out(candidate.place, f"`{name}`, since the spec has another entry of that name")
            continue
        log.took(candidate.place, f"the launch entry `{name}`")
        log.add(candidate.log)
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
