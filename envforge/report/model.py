"""The report, and its JSON form."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from envforge.explain import messages
from envforge.lock.model import LockedEnvironment
from envforge.lock.update import cudnn_version
from envforge.plan.decisions import origin_of, overrides_of
from envforge.plan.matrix import Dropped
from envforge.plan.model import Decision, Plan
from envforge.verify.results import CheckResult


@dataclass(frozen=True)
class FrameworkVersion:
    name: str
    version: str


@dataclass(frozen=True)
class Pushed:
    digest: str
    tags: tuple[str, ...]


@dataclass(frozen=True)
class Environment:
    name: str
    python: str
    framework: FrameworkVersion | None
    decisions: tuple[Decision, ...]
    image: str | None = None
    """None in a plan, and for a variant that could not be built."""
    checks: tuple[CheckResult, ...] = ()
    cuda: str | None = None
    cudnn: str | None = None
    extensions: Mapping[str, str] = field(default_factory=dict, hash=False)
    """By name, the source of each."""
    overrides: Mapping[str, str] = field(default_factory=dict, hash=False)
    indexes: Mapping[str, str] = field(default_factory=dict, hash=False)
    platform: str | None = None
    """Where the spec names its platforms."""
    pushed: Pushed | None = None

    @property
    def ok(self) -> bool:
        return all(check.status != "failed" for check in self.checks)

    @property
    def is_result(self) -> bool:
        return bool(self.image or self.checks)

    @classmethod
    def of(
        cls,
        plan: Plan,
        lock: LockedEnvironment | None,
        image: str | None = None,
        checks: tuple[CheckResult, ...] = (),
    ) -> "Environment":
        framework = FrameworkVersion(plan.framework.name, plan.framework.version) if plan.framework else None
        packages = plan.project.spec.packages
        names_platforms = "platforms" in plan.project.spec.model_fields_set
        return cls(
            name=plan.project.label,
            python=plan.python,
            framework=framework,
            decisions=plan.decisions,
            image=image,
            checks=checks,
            cuda=plan.cuda.version if plan.cuda else None,
            cudnn=cudnn_version(plan, lock),
            extensions={extension.name: origin_of(extension) for extension in plan.extensions},
            overrides=overrides_of(packages),
            indexes={name: index.url for name, index in packages.indexes.items()},
            platform=str(plan.project.platform) if names_platforms else None,
        )


@dataclass(frozen=True)
class Report:
    environments: tuple[Environment, ...]
    dropped: tuple[Dropped, ...] = ()
    """The combinations of a matrix that cannot exist."""

    @property
    def ok(self) -> bool:
        return all(environment.ok for environment in self.environments)

    def to_json(self) -> dict[str, Any]:
        content: dict[str, Any] = {}
        if any(environment.is_result for environment in self.environments):
            content["ok"] = self.ok
        content["environments"] = list(map(_environment, self.environments))
        if self.dropped:
            content["dropped"] = list(map(vars, self.dropped))
        return content


def _environment(environment: Environment) -> dict[str, Any]:
    content: dict[str, Any] = {
        "name": environment.name,
        "image": environment.image,
        "python": environment.python,
        "framework": environment.framework and vars(environment.framework),
        "cuda": environment.cuda,
        "cudnn": environment.cudnn,
    }
    for key in ("extensions", "overrides", "indexes"):
        if value := getattr(environment, key):
            content[key] = dict(value)
    if environment.platform:
        content["platform"] = environment.platform
    if pushed := environment.pushed:
        content["pushed"] = {"digest": pushed.digest, "tags": list(pushed.tags)}
    if environment.is_result:
        content["checks"] = list(map(_check, environment.checks))
    else:
        del content["image"]
    return content


def _check(check: CheckResult) -> dict[str, Any]:
    content: dict[str, Any] = {
        "id": check.id,
        "status": check.status,
        "detail": check.detail,
        "seconds": check.seconds,
    }
    if check.reused:
        content["reused"] = True
    if check.output:
        content["output"] = check.output
    if check.status == "failed":
        content["explanations"] = messages.to_json(check.explanations)
        content["first_error"] = messages.first_to_json(check.first_error)
    return content
