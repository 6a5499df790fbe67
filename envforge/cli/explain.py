"""The `explain` command."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from envforge.cli.options import AsJson
from envforge.cli.output import print_json
from envforge.common.files import display_path
from envforge.errors import InputError
from envforge.explain.match import diagnose_file, diagnose_stream
from envforge.explain.messages import NOTHING_KNOWN, describe, describe_first, first_to_json, to_json

_STANDARD_INPUT = "<stdin>"


def explain(
    log: Annotated[str, typer.Argument(metavar="LOG", help="A saved log, or - for standard input.")],
    as_json: AsJson = False,
) -> None:
    """Show a log's first error, and explain its known failures."""
    if log != "-":
        name, found = display_path(Path(log)), diagnose_file(Path(log))
    elif sys.stdin is None:
        raise InputError("standard input is closed", "Name a log file, or pipe a log into this command.")
    else:
        name, found = _STANDARD_INPUT, diagnose_stream(sys.stdin.buffer, _STANDARD_INPUT)
    if as_json:
        first = first_to_json(found.first_error)
        print_json({"log": name, "first_error": first, "explanations": to_json(found.explanations)})
        return
    known = ["\n".join(describe([one], name)) for one in found.explanations] or [NOTHING_KNOWN]
    print("\n\n".join(filter(None, ["\n".join(describe_first(found.first_error, name)), *known])))
