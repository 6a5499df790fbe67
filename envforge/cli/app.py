"""All the commands. One that alone needs a stage imports it itself, so that the others start sooner."""

from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from envforge import __version__
from envforge.cli import building, explaining, machine, running, sharing, specs
from envforge.cli.examples import epilog
from envforge.cli.parsing import CommandAfterDashes, OptionalUpgradeValue
from envforge.errors import Interrupted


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
    """Locked, tested containers for writing and debugging PyTorch and Paddle C++ code."""


app.command()(specs.init)
app.command("import")(specs.import_files)
app.command()(specs.plan)
app.command()(specs.versions)
app.command()(specs.schema)
app.command(cls=OptionalUpgradeValue)(building.lock)
app.command()(building.render)
app.command()(building.build)
app.command()(building.verify)
app.command(cls=CommandAfterDashes)(running.run)
app.command()(running.debug)
app.command()(sharing.matrix)
app.command()(sharing.sbom)
app.command()(explaining.explain)
app.command()(machine.doctor)
app.command()(machine.setup)
app.command()(machine.clean)

for command in app.registered_commands:
    command.epilog = epilog(command.name or getattr(command.callback, "__name__", ""))
