"""The `explain` command."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from envforge.cli.options import AsJson
from envforge.cli.output import print_json
from envforge.common.files import display_path
from envforge.errors import InputError
from envforge.explain.match import explain_file, explain_stream
from envforge.explain.messages import NOTHING_KNOWN, describe, to_json

_STANDARD_INPUT = "<stdin>"


def explain(
    log: Annotated[str, typer.Argument(metavar="LOG", help="A saved log, or - for standard input.")],
    as_json: AsJson = False,
) -> None:
    """Give the cause and remedy of each known failure in a log."""
    if log != "-":
        name, found = display_path(Path(log)), explain_file(Path(log))
    elif sys.stdin is None:
        raise InputError("standard input is closed", "Name a log file, or pipe one in.")
    else:
        name, found = _STANDARD_INPUT, explain_stream(sys.stdin.buffer, _STANDARD_INPUT)
    if as_json:
        print_json({"log": name, "explanations": to_json(found)})
    else:
        print("\n\n".join("\n".join(describe([one], name)) for one in found) or NOTHING_KNOWN)
