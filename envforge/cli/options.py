"""The arguments and flags that several commands take, and two forms that typer cannot express."""

import shlex
import shutil
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from envforge.commands.invocation import nearest_spec
from envforge.common.encoding import noting_encodings
from envforge.common.progress import SILENT
from envforge.errors import EnvforgeError, InputError
from envforge.spec.project import DEFAULT_SPEC, load_project
from envforge.spec.variants import expand


def _variant_names(context: typer.Context, incomplete: str) -> list[str]:
    try:
        with noting_encodings(SILENT.note):  # a note would land in the line that is being typed
            variants, _ = expand(load_project(Path(context.params.get("spec") or DEFAULT_SPEC)))
    except EnvforgeError:
        return []
    return [one.label for variant in variants for one in variant.projects if one.label.startswith(incomplete)]


def launch_names(context: typer.Context, incomplete: str) -> list[str]:
    """With no match, the shell completes a file's name."""
    words = context.params.get("words") or context.args or [DEFAULT_SPEC]
    try:
        with noting_encodings(SILENT.note):
            entries = load_project(nearest_spec(Path(words[0]))).spec.launch
    except EnvforgeError:
        return []
    return [entry.name for entry in entries if entry.name.startswith(incomplete)]


Spec = Annotated[
    Path, typer.Argument(metavar="SPEC", help="The spec file. Its folder is the workspace.", readable=False)
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document, and nothing else.")]
Junit = Annotated[Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Also write JUnit XML.")]
Locked = Annotated[bool, typer.Option("--locked", help="Fail if the lock is missing or stale.")]
RequireGpu = Annotated[
    bool,
    typer.Option("--require-gpu", help="Fail, instead of skipping, if a check needs a GPU and has none."),
]
Only = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME",
        help="Use only this variant. NAME may contain *. May be repeated.",
        autocompletion=_variant_names,
    ),
]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask for confirmation.")]
Force = Annotated[
    bool, typer.Option("--force", help="Replace files that you edited, or that envforge did not write.")
]


EVERYTHING = "*"


class OptionalUpgradeValue(TyperCommand):
    """Lets --upgrade stand alone, also right before the spec."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        def stands_alone(following: str) -> bool:
            is_spec = "/" in following or following.endswith((".yaml", ".yml")) or Path(following).is_file()
            return following.startswith("-") or following == "." or is_spec

        pairs = zip(args, [*args[1:], "-"], strict=False)
        words = [
            f"{word}={EVERYTHING}" if word == "--upgrade" and stands_alone(after) else word
            for word, after in pairs
        ]
        return super().parse_args(ctx, words)


class WordsAfterDashes(TyperCommand):
    """Keeps what follows `--` from being taken for the spec; it ends up in `ctx.meta`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        split = args.index("--") if "--" in args else len(args)
        ctx.meta["command"] = args[split + 1 :]
        return super().parse_args(ctx, args[:split])

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- COMMAND...]"]


class CommandAfterDashes(WordsAfterDashes):
    """Also says so if the dashes are missing."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        own = [
            word
            for before, word in zip(["", *args], args, strict=False)
            if word not in ("--help", "--asan") and "--only" not in (before, word.partition("=")[0])
        ]
        stray = own[1:] if own and Path(own[0]).exists() else own
        if "--" not in args and stray and (len(own) > 1 or shutil.which(stray[0])):
            remedy = f"Write `envforge {self.name} [SPEC] -- {shlex.join(stray)}`."
            raise InputError("a command needs `--` before it", remedy)
        return super().parse_args(ctx, args)
