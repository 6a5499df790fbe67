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
        cuda, cudnn = plan.cuda.version if plan.cuda else None, cudnn_version(plan, lock)
        packages = plan.project.spec.packages
        return cls(
            *(plan.project.label, plan.python, framework, plan.decisions, image, checks, cuda, cudnn),
            extensions={extension.name: origin_of(extension) for extension in plan.extensions},
            overrides=overrides_of(packages),
            indexes={name: index.url for name, index in packages.indexes.items()},
            platform=str(plan.project.platform)
            if "platforms" in plan.project.spec.model_fields_set
            else None,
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
        is_built = any(environment.is_result for environment in self.environments)
        return {
            **({"ok": self.ok} if is_built else {}),
            "environments": list(map(_environment, self.environments)),
            **({"dropped": list(map(vars, self.dropped))} if self.dropped else {}),
        }


def _environment(environment: Environment) -> dict[str, Any]:
    pushed = environment.pushed
    added = {key: dict(getattr(environment, key)) for key in ("extensions", "overrides", "indexes")}
    content = {
        "name": environment.name,
        "image": environment.image,
        "python": environment.python,
        "framework": environment.framework and vars(environment.framework),
        "cuda": environment.cuda,
        "cudnn": environment.cudnn,
        **{key: value for key, value in added.items() if value},
        **({"platform": environment.platform} if environment.platform else {}),
        **({"pushed": {"digest": pushed.digest, "tags": list(pushed.tags)}} if pushed else {}),
        "checks": list(map(_check, environment.checks)),
    }
    return {
        key: value
        for key, value in content.items()
        if environment.is_result or key not in ("image", "checks")
    }


def _check(check: CheckResult) -> dict[str, Any]:
    return {
        **{"id": check.id, "status": check.status, "detail": check.detail, "seconds": check.seconds},
        **({"reused": True} if check.reused else {}),
        **({"output": check.output} if check.output else {}),
        **({"explanations": messages.to_json(check.explanations)} if check.status == "failed" else {}),
    }
