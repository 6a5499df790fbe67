"""The command line: it parses, calls and prints."""

import contextlib
import io
import itertools
import os
import signal
import sys
from typing import NoReturn

from envforge.cli.commands import app
from envforge.cli.explaining import explain
from envforge.cli.output import print_json
from envforge.common.words import printable
from envforge.errors import BuildError, EnvforgeError, HostError
from envforge.explain.wording import to_json

app.command()(explain)


def main() -> NoReturn:
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, signal.default_int_handler)  # so that containers are removed
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a test may print what this locale cannot
    status = execute(sys.argv[1:])
    with contextlib.suppress(OSError):
        sys.stderr.flush()
        sys.stdout.flush()
    # rattler's threads can outlive an ordinary exit, and crash the interpreter on its way out.
    os._exit(status)


def execute(arguments: list[str]) -> int:
    """Every error ends here. typer turns an interrupt into status 130."""
    try:
        app(arguments, prog_name="envforge")
    except SystemExit as ending:
        return int(ending.code or 0)
    except OSError as error:
        cause = f"{error.filename or 'the system'}: {error.strerror or error}"
        return _report(HostError(cause, "Mend that, and try again."), arguments)
    except EnvforgeError as error:
        return _report(error, arguments)
    return 0


def _report(error: EnvforgeError, arguments: list[str]) -> int:
    print(printable(str(error)), file=sys.stderr)
    if "--json" in itertools.takewhile("--".__ne__, arguments):
        content = {"ok": False, "error": printable(str(error)), "environments": []}
        if error.explanations or isinstance(error, BuildError):
            content["explanations"] = to_json(error.explanations)
        print_json(content)
    return error.exit_status
