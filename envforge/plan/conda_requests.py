"""conda requirements: single match specs and environment.yml files."""

import re
from pathlib import Path

from envforge.common.secrets import redacted
from envforge.errors import Place
from envforge.formats.conda import CHANNEL_NAME, environment_entries, parse_match_spec
from envforge.formats.requirements import RequirementLines, parse_line
from envforge.plan.model import Request, Requests
from envforge.plan.pip_requests import Parse, line_requests

# Anaconda's channels have terms that only the user can accept; the others hold the frameworks and CUDA.
# One more here would take packages from the locks that exist.
_CHANNELS_LEFT_OUT = ("defaults", "main", "anaconda", "pytorch", "nvidia", "paddle")
ANACONDAS_CHANNELS = re.compile(r"(?i)defaults|anaconda|(.*pkgs/)?(main|free|r|pro|msys2)/?")


def conda_request(text: str, place: Place) -> Requests:
    spec = parse_match_spec(text, place)
    prefix = f"{spec.channel}::" if spec.channel else ""
    unpinned = prefix + spec.name if spec.has_limits else None
    return Requests(
        conda=(Request(spec.name, prefix + spec.text, place, unpinned),),
        channels=(spec.channel,) if spec.channel else (),
        notes=terms_notes(spec.channel, place),
    )


def read_environment_file(path: Path, named_at: Place, parse: Parse, reader: RequirementLines) -> Requests:
    total = Requests()
    for section, text, place in environment_entries(path, named_at):
        if section == "channels":
            total += _parse_channel(text, place)
        elif section == "dependencies":
            total += conda_request(portable(text), place)
        elif section == "pip":
            total += line_requests(parse_line(text, place, path.parent), parse, reader)
        elif text == "variables":
            total += Requests(
                notes=(f"{place}: `variables` is ignored; set the variables under `env` in the spec",)
            )
    return total


def is_left_out(channel: str) -> bool:
    return channel.lower() in _CHANNELS_LEFT_OUT or not re.fullmatch(CHANNEL_NAME, channel)


def _parse_channel(name: str, place: Place) -> Requests:
    if name == "nodefaults":
        return Requests()
    if is_left_out(name):
        return Requests(
            notes=(f"{place}: the channel {redacted(name)} is ignored, and conda-forge is used instead",)
        )
    return Requests(channels=(name,), notes=terms_notes(name, place))


def terms_notes(channel: str, place: Place) -> tuple[str, ...]:
    if not ANACONDAS_CHANNELS.fullmatch(channel):
        return ()
    advice = "envforge does not accept Anaconda's terms for you, so read the terms or remove the channel"
    return (f"{place}: the channel {channel} is Anaconda's; {advice}",)


def portable(text: str) -> str:
    """Without what ties it to a channel that is left out: its prefix, or an export's build string."""
    channel, _, rest = text.rpartition("::")
    rest = re.sub(r"^([\w.+-]+=[^=<>,|]+)=[^=*]*_\d+$", r"\1", rest)
    return rest if is_left_out(channel) else f"{channel}::{rest}"
