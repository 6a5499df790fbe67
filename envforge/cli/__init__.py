"""The command line: it parses, calls and prints."""

import io
import signal
import sys

from envforge.cli.commands import app
from envforge.cli.output import print_json
from envforge.common.words import printable
from envforge.errors import EnvforgeError, HostError


def main() -> None:
    """Every error ends here. typer turns an interrupt into exit status 130."""
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, signal.default_int_handler)  # so that containers are removed
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a test may print what this locale cannot
    try:
        app(prog_name="envforge")
    except OSError as error:
        _fail(
            HostError(
                f"{error.filename or 'the system'}: {error.strerror or error}", "Mend that, and try again."
            )
        )
    except EnvforgeError as error:
        _fail(error)


def _fail(error: EnvforgeError) -> None:
    print(printable(str(error)), file=sys.stderr)
    if "--json" in sys.argv[: sys.argv.index("--") if "--" in sys.argv else None]:
        print_json({"ok": False, "error": printable(str(error)), "environments": []})
    sys.exit(error.exit_status)
