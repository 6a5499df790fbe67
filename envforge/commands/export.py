"""`export`: the verified image as a SIF file for Apptainer, with a script that runs it."""

import json
import tempfile
from pathlib import Path

from envforge.build.built_image import BuiltImage, has_todays_sources, last_built
from envforge.commands.project import ResolvedProject, require_single
from envforge.common.files import display_path, replacing, write_text, writing
from envforge.common.progress import Progress
from envforge.engine.apptainer.sif import require_apptainer, write_sif
from envforge.engine.model import ContainerSpec
from envforge.errors import InputError
from envforge.host.gpus import ContainerGpus
from envforge.host.machine import ready_engine
from envforge.lock.model import LockedEnvironment
from envforge.plan.model import Plan
from envforge.render.apptainer import CHECKS_FILE, HOME_PROGRAM, is_untouched, launcher_script
from envforge.render.compose_overrides import last_verified
from envforge.render.rendering import render
from envforge.render.runtime_files import RUNTIME
from envforge.report.model import Environment, Report
from envforge.verify.archive import packed
from envforge.verify.checks import probes, workspace
from envforge.verify.checks.definition import Target
from envforge.verify.probe import probe_files


def export_image(resolved: ResolvedProject, sif: Path, progress: Progress, *, force: bool) -> list[Path]:
    """Returns the two files."""
    script = _script_beside(sif, force=force)
    require_apptainer()
    engine = ready_engine()
    plan = require_single(resolved.for_engine(engine))
    image = last_built(plan.project, engine)
    lock = _require_verified(resolved, plan, image)
    with replacing(sif) as draft:
        write_sif(engine.images.save(image.id), _checks_layer(plan, lock, image), draft, progress)
        write_text(script, launcher_script(plan.project, image.name))
        with writing(script):
            mode = script.stat().st_mode
            script.chmod(mode | (mode & 0o444) >> 2)
    return [sif, script]


def _script_beside(sif: Path, *, force: bool) -> Path:
    if sif.suffix != ".sif":
        raise InputError(f"{display_path(sif)} does not end in .sif", "Write --output NAME.sif.")
    if not sif.parent.is_dir():
        raise InputError(
            f"the folder {display_path(sif.parent)} does not exist",
            "Create the folder, or choose another folder with --output.",
        )
    script = sif.with_suffix(".sh")
    is_earlier_export = script.is_file() and is_untouched(script.read_text(errors="replace"))
    for path in (script, sif):
        if path.is_dir():
            raise InputError(f"{display_path(path)} is a folder", "Choose another name with --output.")
        if path.exists() and not (force or is_earlier_export):
            raise InputError(
                f"{display_path(path)} exists, and it was edited or does not come from an earlier export",
                "Choose another name with --output, or add --force to replace the file.",
            )
    return script


def _require_verified(resolved: ResolvedProject, plan: Plan, image: BuiltImage) -> LockedEnvironment:
    project, lock = plan.project, resolved.fresh_lock(plan)
    only = f" --only {project.variant}" if project.variant else ""
    remedy = f"Run `envforge build{only}`, and export the image when its checks have passed."
    if lock is None or render(plan, lock).inputs != image.inputs or not has_todays_sources(image, plan):
        raise InputError(
            f"the spec, the lock or a local source has changed since {image.name} was built", remedy
        )
    if last_verified(project.workspace / project.folder) != image.name:
        raise InputError(f"{image.name} has not passed its checks", remedy)
    return lock


def _checks_layer(plan: Plan, lock: LockedEnvironment, image: BuiltImage) -> bytes:
    """The probes and the list of checks, so that a node can run them without envforge."""
    skipped = plan.project.spec.skip_checks
    # The node decides whether it has a GPU.
    target = Target(plan, lock, ContainerGpus(()), is_read_only=True)
    checks = [
        {
            "id": probe.id,
            "command": probe.command,
            "seconds": probe.seconds,
            "why_skipped": skipped.get(probe.id, probe.why_skipped),
            "needs_gpu": probe.needs_gpu,
        }
        for probe in [*probes(target), workspace.on_a_node()]
    ]
    (environment,) = Report((Environment.of(plan, lock, image.name),)).to_json()["environments"]
    with tempfile.TemporaryDirectory() as folder:
        listing = Path(folder, "checks.json")
        write_text(listing, json.dumps({**environment, "checks": checks}))
        files = [*probe_files(), (RUNTIME / "session/home.py", HOME_PROGRAM), (listing, CHECKS_FILE)]
        with packed(files, ContainerSpec(image.id)) as archive:
            archive.tar.seek(0)
            return archive.tar.read()
