"""The command line: it parses, calls and prints."""

import contextlib
import gc
import itertools
import json
import os
import signal
import sys
from typing import NoReturn

from envforge.cli.streams import prepare_streams
from envforge.common.text import printable
from envforge.errors import BuildError, EnvforgeError, HostError, Interrupted


def main() -> NoReturn:
    prepare_streams()
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, signal.default_int_handler)  # so that containers are removed
    gc.set_threshold(500_000)  # imports make many objects and no garbage
    # rattler's threads can outlive an ordinary exit, and crash the interpreter on its way out.
    os._exit(execute(sys.argv[1:]))


def execute(arguments: list[str]) -> int:
    """Every error ends here."""
    try:
        return _dispatch(arguments)
    except KeyboardInterrupt:
        return _report(Interrupted(), arguments)
    except OSError as error:
        return _report(HostError.of(error), arguments)
    except EnvforgeError as error:
        return _report(error, arguments)


def _dispatch(arguments: list[str]) -> int:
    # Imported here, since Ctrl-C may come meanwhile.
    if arguments[:1] in (["exec"], ["shell"]):
        from envforge.cli.quick_exec import try_quick_exec

        if (quick_status := try_quick_exec(arguments)) is not None:
            return quick_status
    from envforge.cli.app import app
    from envforge.cli.output import PlainProgress
    from envforge.common.encoding import noting_encodings

    status = 0
    try:
        with noting_encodings(PlainProgress().note):
            app(arguments, prog_name="envforge")
    except SystemExit as ending:
        status = int(ending.code or 0)
    sys.stdout.flush()  # a full disk is a failure
    return status


def _report(error: EnvforgeError, arguments: list[str]) -> int:
    from envforge.explain.messages import to_json  # slow to import

    with contextlib.suppress(OSError):
        print(printable(str(error)), file=sys.stderr, flush=True)
    with contextlib.suppress(OSError):
        if "--json" in itertools.takewhile("--".__ne__, arguments):
            content = {"ok": False, "error": printable(str(error)), "environments": []}
            if error.explanations or isinstance(error, BuildError):
                content["explanations"] = to_json(error.explanations)
            print(json.dumps(content, indent=2))
        print(end="", flush=True)
    return error.exit_status
