"""The commands and their flags."""

import contextlib
import os
import shlex
import sys
from collections.abc import Iterator
from enum import Enum
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from envforge import __version__, api
from envforge.cli.examples import epilog
from envforge.cli.output import PlainProgress, confirm, print_json, progress_display, show
from envforge.cli.parsing import EVERYTHING, CommandAfterDashes, OptionalUpgradeValue
from envforge.common.files import shown, write_text, writing
from envforge.doctor import findings
from envforge.doctor.environment import examine_environment
from envforge.doctor.machine import examine_machine
from envforge.errors import EnvforgeError, HostError, InputError, Interrupted
from envforge.host.engine import engine_errors, ready_engine
from envforge.host.settings import load_settings
from envforge.importing.kinds import importable_files
from envforge.plan.frameworks import FRAMEWORKS
from envforge.plan.starter import write_starter
from envforge.report import tables
from envforge.report.junit import junit_error_xml, junit_xml
from envforge.report.overview import markdown
from envforge.setup.steps import removal_steps, setup_steps
from envforge.spec.project import DEFAULT_SPEC, load_project, new_spec_path
from envforge.spec.schema import json_schema
from envforge.spec.variants import expand


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:  # typer would end without a word
            raise Interrupted from None


app = typer.Typer(
    cls=_Commands,
    epilog=epilog(""),
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


class FrameworkName(str, Enum):
    torch = "torch"
    paddle = "paddle"


def _variant_names(context: typer.Context, incomplete: str) -> list[str]:
    try:
        variants, _ = expand(load_project(Path(context.params.get("spec") or DEFAULT_SPEC)))
    except EnvforgeError:
        return []
    return [one.label for variant in variants for one in variant.projects if one.label.startswith(incomplete)]


Spec = Annotated[
    Path, typer.Argument(metavar="[SPEC]", help="The spec; its folder is the workspace.", readable=False)
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document, and nothing else.")]
Junit = Annotated[Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Also write JUnit XML.")]
Locked = Annotated[bool, typer.Option("--locked", help="Fail if the lock is missing or stale.")]
RequireGpu = Annotated[bool, typer.Option("--require-gpu", help="Fail what is skipped for want of a GPU.")]
Only = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME", help="A variant, or a pattern with *. May be repeated.", autocompletion=_variant_names
    ),
]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]
Force = Annotated[bool, typer.Option("--force", help="Replace files that were edited, or are not ours.")]


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"envforge {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Locked, tested containers for writing and debugging PyTorch and Paddle C++ code."""


@app.command()
def init(
    spec: Spec = DEFAULT_SPEC,
    framework: Annotated[
        FrameworkName, typer.Option(help="The framework to start with.")
    ] = FrameworkName.torch,
) -> None:
    """Write a starter spec, and offer to import the files that are beside it."""
    path = new_spec_path(spec)
    write_starter(path, framework.value)
    print(f"Wrote {shown(path)}. Edit it, then run `envforge build`.")
    files = importable_files(path.parent)
    if not files:
        return
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        elsewhere = [] if shown(path) == str(DEFAULT_SPEC) else ["--spec", shown(path)]
        command = shlex.join(["envforge", "import", *map(shown, files), *elsewhere])
        print(f"To take the versions, packages and launch entries from your own files, run:\n  {command}")
    elif chosen := [file for file in files if typer.confirm(f"Import {shown(file)}?", default=True)]:
        import_files(chosen, path)


@app.command("import")
def import_files(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...",
            help="Requirements, pyproject.toml, setup.py, conda, shell or launch files.",
            readable=False,
        ),
    ],
    spec: Annotated[
        Path, typer.Option("--spec", metavar="SPEC", help="The spec to create or extend.", readable=False)
    ] = DEFAULT_SPEC,
) -> None:
    """Create or extend a spec from the files that a project has."""
    report = api.import_files(files, spec)
    for title, lines in (("Took", report.took), ("Guessed", report.guessed), ("Left out", report.left_out)):
        if lines:
            print(f"{title}:", *(f"  {line}" for line in lines), sep="\n")
    name = shown(report.spec)
    print(
        f"Wrote {name}. Check it, then run `envforge build`." if report.changed else f"{name} is unchanged."
    )


@app.command()
def plan(spec: Spec = DEFAULT_SPEC, as_json: AsJson = False, only: Only = None) -> None:
    """Show the versions that the spec comes to, and why."""
    report = api.plan(spec, only=only or (), progress=PlainProgress())
    if as_json:
        print_json(report.to_json())
    else:
        show(*tables.plan_tables(report))


@app.command()
def versions(
    framework: Annotated[FrameworkName | None, typer.Argument(help="Only this one.")] = None,
) -> None:
    """List the combinations that exist."""
    for name in [framework.value] if framework else FRAMEWORKS:
        show(tables.versions_table(name), "")


@app.command()
def schema() -> None:
    """Print the spec's JSON Schema."""
    print_json(json_schema())


@app.command(cls=OptionalUpgradeValue)
def lock(
    spec: Spec = DEFAULT_SPEC,
    upgrade: Annotated[
        list[str] | None,
        typer.Option(metavar="[PACKAGE]", help="Move all pins, or this one. May be repeated."),
    ] = None,
    locked: Locked = False,
    only: Only = None,
) -> None:
    """Pin every package by version and hash."""
    names = upgrade or []
    with progress_display() as progress:
        changed = api.lock(
            spec, upgrade=EVERYTHING in names or names, locked=locked, only=only or (), progress=progress
        )
    print("Wrote the lock." if changed else "The lock is up to date.")


@app.command()
def render(
    spec: Spec = DEFAULT_SPEC,
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing; exit with 1 if a file would change.")
    ] = False,
    force: Force = False,
    locked: Locked = False,
    only: Only = None,
) -> None:
    """Write .devcontainer/ and .vscode/, locking first if needed."""
    with progress_display() as progress:
        paths = api.render(spec, check=check, force=force, locked=locked, only=only or (), progress=progress)
    for path in paths:
        print(f"{'out of date' if check else 'wrote' if path.exists() else 'removed'}: {shown(path)}")
    if not paths:
        print("The files are up to date.")
    elif check:
        print("Run `envforge render`.")
        raise typer.Exit(1)


@app.command()
def build(
    spec: Spec = DEFAULT_SPEC,
    as_json: AsJson = False,
    junit: Junit = None,
    no_verify: Annotated[bool, typer.Option("--no-verify", help="Stop once the image is built.")] = False,
    locked: Locked = False,
    force: Force = False,
    require_gpu: RequireGpu = False,
    only: Only = None,
    push: Annotated[
        bool, typer.Option("--push", help="Send the images that passed to the spec's `image`.")
    ] = False,
    builder: Annotated[str | None, typer.Option(metavar="NAME", help="One of buildx's builders.")] = None,
    cache_from: Annotated[
        str | None, typer.Option(metavar="IMAGE", help="Take layers from this repository.")
    ] = None,
    cache_to: Annotated[
        str | None, typer.Option(metavar="IMAGE", help="Leave layers in this repository.")
    ] = None,
) -> None:
    """Lock, render, build and verify."""
    with _errors_to(junit, "build"), progress_display() as progress:
        report = api.build(
            spec,
            verify=not no_verify,
            force=force,
            locked=locked,
            require_gpu=require_gpu,
            only=only or (),
            push=push,
            builder=builder,
            cache_from=cache_from,
            cache_to=cache_to,
            progress=progress,
        )
    _conclude(report, as_json, junit)


@app.command()
def verify(
    spec: Spec = DEFAULT_SPEC,
    as_json: AsJson = False,
    junit: Junit = None,
    require_gpu: RequireGpu = False,
    only: Only = None,
) -> None:
    """Run every check again, in the image last built."""
    with _errors_to(junit, "verify"), progress_display() as progress:
        report = api.verify(spec, require_gpu=require_gpu, only=only or (), progress=progress)
    _conclude(report, as_json, junit)


@contextlib.contextmanager
def _errors_to(junit: Path | None, command: str) -> Iterator[None]:
    """Or CI would show no result, or an earlier run's."""
    try:
        yield
    except (EnvforgeError, KeyboardInterrupt) as error:
        if junit:
            with contextlib.suppress(HostError):  # the first error is the one to report
                told = error if isinstance(error, EnvforgeError) else Interrupted()
                write_text(junit, junit_error_xml(command, told))
        raise


def _conclude(report: api.Report, as_json: bool, junit: Path | None) -> None:
    if not as_json:
        show("", *tables.results(report))
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with writing(Path(summary)), Path(summary).open("a", encoding="utf-8") as file:
            file.write(markdown(report))
    if junit:
        write_text(junit, junit_xml(report))
    if as_json:
        print_json(report.to_json())
    raise typer.Exit(0 if report.ok else 1)


@app.command(cls=CommandAfterDashes)
def run(context: typer.Context, spec: Spec = DEFAULT_SPEC, only: Only = None) -> None:
    """Run a command, or a shell, in the image last built."""
    raise typer.Exit(
        api.run(_nearest(spec), context.meta["command"], only=only or (), progress=PlainProgress())
    )


@app.command()
def debug(
    words: Annotated[
        list[str], typer.Argument(metavar="[SPEC] NAME", help="A launch entry's name, or a file.")
    ],
    pid: Annotated[int | None, typer.Option(min=1, help="For an entry that attaches: the process.")] = None,
    only: Only = None,
) -> None:
    """Run a launch entry under the terminal's gdb."""
    if len(words) > 2:
        raise InputError("`debug` takes a spec and one name", "Put a name that has spaces in quotes.")
    spec = Path(words[0]) if len(words) > 1 else _nearest(DEFAULT_SPEC)
    raise typer.Exit(api.debug(spec, words[-1], pid=pid, only=only or (), progress=PlainProgress()))


def _nearest(spec: Path) -> Path:
    """The default spec may be in a folder above."""
    folders = (Path(), *Path.cwd().parents) if spec == DEFAULT_SPEC else ()
    return next(filter(Path.exists, (folder / spec for folder in folders)), spec)


@app.command()
def doctor(
    python: Annotated[
        str | None, typer.Option(metavar="PATH", help="Examine this Python's environment instead.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Diagnose this machine, or the libraries that an existing environment loads."""
    with engine_errors(), progress_display() as progress:
        found = examine_machine() if python is None else examine_environment(python, progress)
    if as_json:
        print_json(findings.to_json(found))
    else:
        show(*findings.for_people(found))
        for line in findings.remedies(found):
            print(line)
    raise typer.Exit(0 if findings.are_fine(found) else HostError.exit_status if python is None else 1)


@app.command()
def setup(
    yes: Yes = False,
    no_registry: Annotated[
        bool, typer.Option("--no-registry", help="Make a base image, and never pull one.")
    ] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Undo what setup did.")] = False,
) -> None:
    """Make this machine able to build."""
    with engine_errors():
        settings = load_settings()
        steps = removal_steps(settings) if remove else setup_steps(settings, no_registry=no_registry)
        if steps:
            confirm([step.description for step in steps], yes)
        with progress_display() as progress:
            for step in steps:
                with progress.step(step.description):
                    step.perform()
        if remove:
            print("Removed." if steps else "There is nothing to remove.")
        else:
            print(f"This machine is ready, with Docker Engine {ready_engine().version}.")
            show(*tables.machine_settings(load_settings()))
