"""All the commands, those with a file of their own among them."""

from envforge.cli.cleaning import clean
from envforge.cli.commands import app
from envforge.cli.examples import epilog
from envforge.cli.explaining import explain
from envforge.cli.sharing import matrix, sbom

__all__ = ["app"]

app.command()(matrix)
app.command()(sbom)
app.command()(explain)
app.command()(clean)

for command in app.registered_commands:
    command.epilog = epilog(command.name or getattr(command.callback, "__name__", ""))
