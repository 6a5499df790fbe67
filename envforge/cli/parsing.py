"""Two forms of argument that typer cannot express."""

import shlex
import shutil
from pathlib import Path
from typing import Any

from typer.core import TyperCommand

from envforge.errors import InputError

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


class CommandAfterDashes(TyperCommand):
    """Keeps what follows `--` from being taken for the spec; it ends up in `ctx.meta`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        split = args.index("--") if "--" in args else len(args)
        own = [
            word
            for before, word in zip(["", *args], args[:split], strict=False)
            if word != "--help" and "--only" not in (before, word.partition("=")[0])
        ]
        stray = own[1:] if own and Path(own[0]).exists() else own
        if split == len(args) and stray and (len(own) > 1 or shutil.which(stray[0])):
            remedy = f"Write `envforge run [SPEC] -- {shlex.join(stray)}`."
            raise InputError("a command needs `--` before it", remedy)
        ctx.meta["command"] = args[split + 1 :]
        return super().parse_args(ctx, args[:split])

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- COMMAND...]"]
