"""pixi's manifests. Their packages are copied, since the spec cannot name such a file."""

from typing import Any

from packaging.specifiers import SpecifierSet

from envforge.common.text import join_words
from envforge.formats.conda import Entry
from envforge.formats.pixi import default_environment
from envforge.formats.requirement_limits import require_few
from envforge.formats.toml import TomlFile
from envforge.importer.findings import Findings
from envforge.importer.packages.conda import read_entries
from envforge.importer.packages.locks import take_lock
from envforge.importer.packages.urls import url_of
from envforge.importer.versions.hints import VersionHint, label_hints


def read_pixi(file: TomlFile, root: tuple[str, ...], found: Findings) -> None:
    environment = default_environment(file, root)
    require_few(len(environment.conda) + len(environment.pypi), file.place("dependencies"))
    locked = {
        pin.name: pin.version for pin in take_lock(file.path.with_name("pixi.lock"), found) if pin.build
    }
    entries: list[Entry] = [("channels", name, file.place(name)) for name in environment.channels]
    for name, wanted in environment.conda.items():
        place = file.place(name)
        if isinstance(wanted, dict) and wanted.keys() & {"path", "git", "url"}:
            found.log.left_out(place, f"{name}: conda packages come only from channels")
        else:
            entries.append(("dependencies", _match_spec(name, wanted, locked.get(name.lower())), place))
    for name, wanted in environment.pypi.items():
        place = file.place(name, after="pypi-dependencies")
        if not (
            root and isinstance(wanted, dict) and wanted.get("path") in (".", "./")
        ):  # the project itself
            entries.append(("pip", _requirement(name, wanted), place))
    read_entries(entries, file.path, found, obstacle="it is a pixi manifest")
    for url in map(str, file.get(list, *root, "pypi-options", "extra-index-urls")):
        found.hints += label_hints(url, url, file.place(url))
    if environment.cuda:
        place = file.place("system-requirements")
        found.hints.append(VersionHint("cuda", SpecifierSet(), "system-requirements", place, is_weak=True))
    if features := environment.other_features:
        why = "they are not in pixi's default environment; list the packages that you need under `packages`"
        found.log.left_out(file.place("feature"), f"the features {join_words(features)}: {why}")
    for table in environment.unread:
        found.log.left_out(file.place(table), f"pixi's `{table}`, which import does not read")


def _match_spec(name: str, wanted: Any, locked: str | None) -> str:
    table = wanted if isinstance(wanted, dict) else {"version": wanted}
    version = f"{locked}.*" if locked else str(table.get("version", "*")).replace(" ", "")
    text = f"{name} {version} {table.get('build', '')}".strip().removesuffix(" *")
    return f"{table['channel']}::{text}" if "channel" in table else text


def _requirement(name: str, wanted: Any) -> str:
    table = wanted if isinstance(wanted, dict) else {"version": wanted}
    listed = table.get("extras")
    extras = f"[{','.join(map(str, listed))}]" if isinstance(listed, list) and listed else ""
    if "path" in table:
        return f"./{table['path']}".removesuffix("/.") + extras
    if url := url_of(table):
        return f"{name}{extras} @ {url}"
    version = str(table.get("version", "*"))
    index = f" --index-url {table['index']}" if "index" in table else ""
    return f"{name}{extras}{'' if version == '*' else version}{index}"
