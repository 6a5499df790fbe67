"""Runs a plan's checks in order, reusing a pass where nothing that it rests on has changed."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from envforge.build.built_image import BuiltImage
from envforge.common import layout
from envforge.common.hashing import digest, file_sha256
from envforge.common.progress import Progress
from envforge.common.secrets import is_secret_name, keep_secret, redacted
from envforge.common.text import join_words
from envforge.common.workspace_files import workspace_files
from envforge.engine.base import Engine
from envforge.engine.model import CommandResult, ContainerSpec
from envforge.engine.service import CONTAINER_KEYS, Service
from envforge.errors import Interrupted
from envforge.host.gpus import ContainerGpus
from envforge.host.machine import Machine
from envforge.lock.model import LockedEnvironment
from envforge.plan.model import Plan
from envforge.runtime.checks.probe import without_verdict
from envforge.spec.model import UserTest
from envforge.verify.archive import Archive, packed
from envforge.verify.checks import is_selected, probes
from envforge.verify.checks import workspace as workspace_mount
from envforge.verify.checks.definition import Target
from envforge.verify.probe import Probe, probe_files, too_few_gpus
from envforge.verify.replays import launch_probes
from envforge.verify.results import CheckResult, command_verdict, probe_verdict
from envforge.verify.sandbox import Sandbox, check_labels, sandbox_spec
from envforge.verify.scheduler import Scheduler, at_once, in_two_lanes

# No image has this user, so each run also shows that any UID works.
_STRANGER = "4242:4242"
_SPARE_SECONDS = 600


@dataclass
class Verifier:
    plan: Plan
    lock: LockedEnvironment
    image: BuiltImage
    service: Service
    engine: Engine
    machine: Machine
    gpus: ContainerGpus
    progress: Progress
    reuse: bool
    scheduler: Scheduler
    selection: Sequence[str] = ()
    """Ids or patterns of the only checks to run."""
    _passes: dict[str, dict[str, str]] = field(init=False)
    _recording: threading.Lock = field(default_factory=threading.Lock)

    def run(self) -> list[CheckResult]:
        self._passes = self.machine.state.recall("passes")
        if unused := [key for key in self.plan.project.spec.container.compose if key not in CONTAINER_KEYS]:
            self.progress.note(f"the checks run without {join_words(unused)} from `container.compose`")
        _keep_secrets(self.service.environment)
        results = self._built_in_checks()
        if is_selected(workspace_mount.ID, self.selection):
            results.append(self._workspace_check())
        return results + self._user_checks()

    def _selected(self, checks: list[Probe]) -> list[Probe]:
        return [check for check in checks if is_selected(check.id, self.selection)]

    def _built_in_checks(self) -> list[CheckResult]:
        container = sandbox_spec(self.service, self.image.id, _STRANGER, offline=True)
        checks = self._selected(probes(Target(self.plan, self.lock, self.gpus)))
        # Two containers could meet on a GPU, or in a mounted folder.
        is_apart = not self.gpus.gpus and not container.has_writable_mount
        return self._probe_all(
            checks,
            container,
            None,
            _settings_of(container),
            in_two=is_apart and self.scheduler.has_spare_core and any(check.compiles_op for check in checks),
        )

    def _workspace_check(self) -> CheckResult:
        """It is never reused, since owners, labels and shared folders can change at any time."""
        if skipped := self._skipped(workspace_mount.ID, None):
            return skipped
        with self.scheduler.workspace:
            step, started = self._start_step(workspace_mount.ID), time.monotonic()
            result = workspace_mount.check_workspace_mount(
                self.plan.project.workspace, self.image.id, self.service, self.engine
            )
        self._require_go_ahead()
        self.progress.finish(step, result.status)
        elapsed = round(time.monotonic() - started, 1)
        return replace(
            result, detail=redacted(result.detail), output=redacted(result.output), seconds=elapsed
        )

    def _user_checks(self) -> list[CheckResult]:
        """They all get one copy of the workspace, so a pass is recorded for the files that were tested."""
        launches = self._selected(launch_probes(self.plan, self.gpus))
        tests = [
            test for test in self.plan.project.spec.tests if is_selected(f"test:{test.name}", self.selection)
        ]
        if not (launches or tests):
            return []
        container = sandbox_spec(self.service, self.image.id, self.machine.user, offline=False)
        with contextlib.ExitStack() as stack:
            with self.scheduler.workspace:
                workspace = stack.enter_context(self._copy_of_workspace(container))
            inputs = _user_inputs(container, workspace)
            results = self._probe_all(launches, container, workspace, inputs) if launches else []
            return results + [self._user_test(test, container, workspace) for test in tests]

    def _probe_all(
        self,
        checks: list[Probe],
        container: ContainerSpec,
        workspace: Archive | None,
        inputs: object,
        *,
        in_two: bool = False,
    ) -> list[CheckResult]:
        """They share their containers, so that an extension is compiled once."""
        code = [(target, file_sha256(path)) for path, target in probe_files() if path.is_file()]
        seconds = sum(probe.seconds for probe in checks)
        new_sandbox = partial(self._sandbox, container, list(probe_files()), workspace, seconds)

        def run(probe: Probe, sandbox: Sandbox) -> CheckResult:
            why = probe.why_skipped or (self._why_no_ptrace() if probe.needs_ptrace else None)
            return self._skipped(probe.id, why) or self._check(
                probe.id, probe.command, probe.seconds, sandbox, inputs and (inputs, code), probe_verdict
            )

        with new_sandbox() as first:
            if not in_two:
                return [run(probe, first) for probe in checks]
            with new_sandbox() as second:
                folder = self.plan.project.workspace
                together = partial(at_once, scheduler=self.scheduler, engine=self.engine, workspace=folder)
                return in_two_lanes(checks, (first, second), run, together)

    def _user_test(self, test: UserTest, container: ContainerSpec, workspace: Archive) -> CheckResult:
        id = f"test:{test.name}"
        if skipped := self._skipped(id, too_few_gpus(test.gpus, self.gpus)):
            return skipped
        command = ["/bin/bash", "-e", "-o", "pipefail", "-c", test.run]
        inputs = _user_inputs(container, workspace)
        with self._sandbox(container, [], workspace, test.timeout) as sandbox:
            return self._check(
                id, command, test.timeout, sandbox, inputs and (inputs, test.timeout), command_verdict
            )

    def _skipped(self, id: str, why: str | None) -> CheckResult | None:
        reason = self.plan.project.spec.skip_checks.get(id, why)
        return CheckResult(id, "skipped", reason) if reason else None

    @contextlib.contextmanager
    def _sandbox(
        self, container: ContainerSpec, files: list[tuple[Path, str]], workspace: Archive | None, seconds: int
    ) -> Iterator[Sandbox]:
        if bundle := self.machine.settings.ca_bundle:
            files = [*files, (bundle, layout.CA_BUNDLE)]
        container = replace(container, labels=check_labels(self.plan.project.workspace))
        shares_something = (
            container.network != "bridge" or container.has_writable_mount or container.device_requests
        )
        could_meet = container.network != "none" and shares_something
        with (
            self.scheduler.shared_resources if could_meet else contextlib.nullcontext(),
            Sandbox(self.engine.runner, container, files, workspace, seconds + _SPARE_SECONDS) as sandbox,
        ):
            yield sandbox

    def _copy_of_workspace(self, container: ContainerSpec) -> contextlib.AbstractContextManager[Archive]:
        workspace = self.plan.project.workspace
        files = [(workspace / file, f"{layout.WORKSPACE}/{file}") for file in workspace_files(workspace)]
        return packed(files, container)

    def _why_no_ptrace(self) -> str | None:
        platform = self.plan.project.platform
        if platform.machine == self.engine.machine:
            return None
        return f"gdb cannot trace a program while {platform} is emulated on this {self.engine.machine} engine"

    def _require_go_ahead(self) -> None:
        """A check that was cut short has no verdict."""
        if self.scheduler.stopping.is_set():
            raise Interrupted

    def _start_step(self, id: str) -> str:
        variant = self.plan.project.variant
        step = f"{variant}: check {id}" if variant else f"check {id}"
        self._require_go_ahead()
        self.progress.start(step)
        return step

    def _check(
        self,
        id: str,
        command: list[str],
        seconds: int,
        sandbox: Sandbox,
        inputs: object,
        verdict: Callable[[CommandResult], tuple[bool, str]],
    ) -> CheckResult:
        key = digest(self.image.content, command, inputs, [vars(gpu) for gpu in self.gpus.gpus])
        earlier = self._passes.get(id)
        if self.reuse and inputs and isinstance(earlier, dict) and earlier.get("key") == key:
            return CheckResult(id, "passed", str(earlier.get("detail")), reused=True)

        step, started = self._start_step(id), time.monotonic()
        outcome = sandbox.run(command, seconds, lambda line: self.progress.output(step, redacted(line)))
        self._require_go_ahead()
        if outcome.status is None:
            passed, detail = False, f"timed out after {seconds} s"
        else:
            passed, detail = verdict(outcome)
        detail, elapsed = redacted(detail), round(time.monotonic() - started, 1)
        self.progress.finish(step, "passed" if passed else "failed")
        with self._recording:
            self._passes[id] = {"key": key, "detail": detail} if passed else {}
            self.machine.state.remember("passes", self._passes)
        if passed:
            return CheckResult(id, "passed", detail, elapsed)
        return CheckResult(id, "failed", detail, elapsed, output=redacted(without_verdict(outcome.output)))


def _user_inputs(container: ContainerSpec, workspace: Archive) -> object:
    """None with mounts, as we cannot tell whether what is mounted has changed."""
    return None if container.mounts else (_settings_of(container), workspace.digest)


def _settings_of(container: ContainerSpec) -> dict[str, Any]:
    """Without the image's id, which also changes when only its labels do."""
    return asdict(replace(container, image=""))


def _keep_secrets(environment: dict[str, str]) -> None:
    for name, value in environment.items():
        if value and is_secret_name(name):
            keep_secret([value, *value.splitlines()])  # progress is shown line by line
