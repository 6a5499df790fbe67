"""All the commands. One that alone needs a stage imports it itself, so that the others start sooner."""

from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from envforge import __version__
from envforge.cli import build, explain, machine, project, run
from envforge.cli.options import CommandAfterDashes, OptionalUpgradeValue, WordsAfterDashes
from envforge.errors import Interrupted


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:  # typer would end without a word
            raise Interrupted from None


def _epilog(*examples: str) -> str:
    # The first character keeps the lines from being wrapped.
    return "\n".join(["\b", "Examples:", *(f"  envforge {example}" for example in examples)])


app = typer.Typer(
    cls=_Commands,
    epilog=_epilog("init", "build", "exec -- python test.py"),
    no_args_is_help=True,
    context_settings={"help_option_names": ["-h", "--help"]},
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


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
    """Build tested containers for writing and debugging PyTorch and Paddle C++ code."""


def _add(command: Callable[..., None], *examples: str, **options: Any) -> None:
    app.command(epilog=_epilog(*examples), **options)(command)


_add(project.init, "init", "init --framework paddle")
_add(
    project.import_files,
    "import requirements.txt train.sh",
    "import .vscode/launch.json --spec gpu.yaml",
    name="import",
)
_add(project.plan, "plan", "plan --only py3.11-torch2.6.0 --json")
_add(project.versions, "versions torch")
_add(project.schema, "schema > envforge.schema.json")
_add(build.lock, "lock", "lock --upgrade numpy", cls=OptionalUpgradeValue)
_add(build.render, "render", "render --check")
_add(build.build, "build", "build --locked --junit report.xml", "build --only 'py3.11-*' --push")
_add(build.add, "add einops", "add --conda ffmpeg")
_add(build.verify, "verify", "verify --check 'debug:*'", "verify --require-gpu")
_add(build.export, "export --output train.sif")
_add(run.shell, "shell")
_add(run.exec_command, "exec -- python -m pytest", name="exec", cls=CommandAfterDashes)
_add(run.stop, "stop")
_add(run.run, "run", "run -- python -m pytest", cls=CommandAfterDashes)
_add(
    run.debug,
    "debug test.py --break op.cpp:5",
    "debug 'Debug op'",
    "debug -- python -m pytest -k add",
    cls=WordsAfterDashes,
)
_add(run.dap, "dap", "dap ~/ops/envforge.yaml")
_add(project.matrix, "matrix", "matrix --format github --install SOURCE > .github/workflows/envforge.yml")
_add(project.sbom, "sbom > sbom.json")
_add(explain.explain, "explain build.log")
_add(machine.doctor, "doctor", "doctor --python ~/miniconda3/envs/paddle/bin/python")
_add(machine.setup, "setup", "setup --yes --no-registry")
_add(machine.clean, "clean --old", "clean . --yes")
