"""A project's Dockerfile: the versions in its base's tag, its variables, and what its RUN lines install."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from packaging.specifiers import SpecifierSet

from envforge.common import layout
from envforge.common.text import join_words
from envforge.errors import InputError, Place
from envforge.formats.conda import Entry
from envforge.formats.dockerfile import Instruction, read_instructions
from envforge.importer.findings import Findings, Package
from envforge.importer.launches.command_line import command_name
from envforge.importer.launches.placeholders import is_known, readable
from envforge.importer.packages.conda import read_entries, read_environment
from envforge.importer.packages.pyproject import read_project
from envforge.importer.packages.requirements import read_requirements_file
from envforge.importer.packages.urls import repository_name
from envforge.importer.report import ImportLog
from envforge.importer.secrets import is_secret
from envforge.importer.shell.installs import INSTALLING
from envforge.importer.shell.interpreter import Command, Interpreter
from envforge.importer.shell.state import ShellState
from envforge.importer.shell.syntax import Budget, ShellSource
from envforge.importer.versions.hints import VersionHint, label_hints, python_hint, specifier
from envforge.plan.image_variables import Trait, variables_with

_FRAMEWORK_IMAGES = {"pytorch": "torch", "paddle": "paddle"}
# The image has its own of these, or they serve only to install Python or CUDA.
_APT_OF_THE_IMAGE = re.compile(
    r"(lib)?python[\d.]*(-.*)?|pip|build-essential|(gcc|g\+\+|gdb|clang)(-\d+)?|make|cmake|ninja-build|ccache|git"
    r"|ca-certificates|software-properties-common|apt-.*|gnupg2?|gpg-agent|cuda.*|libcu.*|libnccl.*|nvidia-.*|sudo|tzdata"
)
_VARIABLE_OF_THE_IMAGE = re.compile(
    r"DEBIAN_FRONTEND|LANG\w*|LC_\w+|TZ|HOME|USER\w*|SHELL|\w*PATH|\w*_(HOME|ROOT|DIR|VERSION)|FORCE_CUDA|VIRTUAL_ENV"
    r"|(PIP|UV|CONDA|MAMBA|POETRY|NVIDIA|NV|CUDA|PYTHON|CMAKE)\w*|(?i:\w+_proxy)"
)
_WITH_A_VALUE = re.compile(
    r"-[cefinoprt]|--(channel|name|prefix|file|requirement|constraint|editable|(extra-)?index-url|index|find-links"
    r"|trusted-host|target|python|timeout|default-timeout|retries|(global|install)-option|config-settings?"
    r"|(no|only)-binary|cache-dir|upgrade-strategy|index-strategy|progress-bar|root-user-action)"
)
_WITHOUT_EFFECT = re.compile(
    r"apt(-get)?|conda|mamba|micromamba|rm|mkdir|ln|echo|cat|chmod|chown|update-alternatives|source|\.|(user|group)add"
)


def read_dockerfile(path: Path, found: Findings) -> None:
    reader = _Reader(path, found)
    for instruction in read_instructions(path):
        reader.follow(instruction)
    reader.finish()


def _base_hints(image: str, place: Place) -> Iterator[VersionHint]:
    name, _, tag = image.partition("@")[0].rpartition("/")[2].partition(":")
    version = re.match(r"\d\.\d+(\.\d+)?", tag)
    if framework := _FRAMEWORK_IMAGES.get(name):
        limits = specifier(f"=={version[0]}" + ("" if version[1] else ".*")) if version else SpecifierSet()
        yield VersionHint(framework, limits, image, place, is_weak=not version)
    if cuda := re.search(r"cuda[:-]?(\d\d\.\d)", f"{name}:{tag}"):
        yield VersionHint("cuda", specifier(f"=={cuda[1]}.*"), image, place)
    elif re.search(r"nvidia/|gpu|cuda", image):
        yield from label_hints(tag, image, place)
        yield VersionHint("cuda", SpecifierSet(), image, place, is_weak=True)
    if name == "python" and version:
        yield python_hint(f"=={version[0]}", image, place)


@dataclass
class _Reader:
    path: Path
    found: Findings
    entries: list[Entry] = field(default_factory=list)
    clones: dict[str, str] = field(default_factory=dict)
    """The URL of each repository that it clones, by its folder."""
    copies: dict[str, str] = field(default_factory=dict)
    """The workspace's path for each path that COPY fills."""
    cwd: str = "/"
    unread: dict[str, Place] = field(default_factory=dict)
    variables: dict[str, Place] = field(default_factory=dict)
    budget: Budget = field(default_factory=Budget)

    def follow(self, instruction: Instruction) -> None:
        text, place = instruction.text, instruction.place
        words = text.split()
        if instruction.name == "FROM" and words:
            self.found.hints += _base_hints(words[0], place)
        elif instruction.name == "WORKDIR":
            self.cwd = posixpath.normpath(posixpath.join(self.cwd, text))
        elif instruction.name in ("COPY", "ADD") and len(words) > 1:
            for source in words[:-1]:
                target = posixpath.normpath(posixpath.join(self.cwd, words[-1]))
                is_into = (self.found.workspace / source).is_file() and words[-1].endswith(("/", "."))
                self.copies[posixpath.join(target, posixpath.basename(source)) if is_into else target] = (
                    source
                )
        elif instruction.name == "RUN":
            script = ShellSource.parse(text, "", self.budget, at=place)
            state = ShellState("sh", self.cwd, self.found.secrets)
            state.export(instruction.variables)
            Interpreter(script, state, self._on_command, ImportLog()).follow(script.root)
        elif instruction.name in ("ENV", "ARG"):
            for name in words:
                self._variable(name, instruction)

    def finish(self) -> None:
        read_entries(self.entries, self.path, self.found, obstacle="it is a Dockerfile")
        if self.unread:
            why = "put the commands that you need under `post_install`"
            place = next(iter(self.unread.values()))
            self.found.log.left_out(place, f"the commands {join_words(self.unread)}; {why}")
        if self.variables:
            place = next(iter(self.variables.values()))
            self.found.log.left_out(
                place, f"the variables {join_words(self.variables)}: the image sets these variables itself"
            )

    def _variable(self, name: str, instruction: Instruction) -> None:
        value, place = instruction.variables[name], instruction.place
        if name == "TORCH_CUDA_ARCH_LIST":
            archs = re.findall(r"\d+\.\d\w?(?:\+PTX)?", value)
            self.found.settings += (Package("archs", name, arch, place) for arch in archs)
        elif instruction.name == "ARG":
            return
        elif name in variables_with(Trait.FIXED) or _VARIABLE_OF_THE_IMAGE.fullmatch(name):
            self.variables.setdefault(name, place)
        elif is_secret(name, value) or re.search(r"[/$]", value):
            why = "its value is a path or a secret; set it under `env` or `container.env` if you need it"
            self.found.log.left_out(place, f"the variable {name}: {why}")
        else:
            self.found.settings.append(Package("env", name, value, place))

    def _on_command(self, command: Command, flow: Interpreter) -> None:
        first, *rest = command.words[command.words[0] == "sudo" :] or ["sudo"]
        words, cwd, place = [command_name(first), *rest], flow.state.cwd, command.place
        if words[0] in ("bash", "sh") and "-c" in rest[:-1]:
            source = ShellSource.parse(rest[rest.index("-c") + 1], "", self.budget, at=place)
            flow.call(source, source.root, flow.state.copy(), place)
        elif INSTALLING.match(" ".join(words)):
            self._install(words, cwd, place)
        elif words[:2] == ["git", "clone"] and (urls := [word for word in words if "://" in word]):
            after = [word for word in words[words.index(urls[0]) + 1 :] if not word.startswith("-")]
            branch = next(
                (words[n + 1] for n, word in enumerate(words[:-1]) if word in ("-b", "--branch")), ""
            )
            folder = next((word for word in after if word != branch), posixpath.basename(urls[0].rstrip("/")))
            target = posixpath.normpath(posixpath.join(cwd, folder.removesuffix(".git")))
            self.clones[target] = f"git+{urls[0]}" + (f"@{branch}" if branch else "")
        elif words[:2] == ["git", "checkout"] and cwd in self.clones and rest[1:]:
            self.clones[cwd] = re.sub(r"@[^/@]*$", "", self.clones[cwd]) + f"@{rest[-1]}"
        elif "setup.py" in rest[:1]:
            self._folder(".", cwd, place)
        elif not _WITHOUT_EFFECT.fullmatch(words[0]):
            self.unread.setdefault(f"`{readable(words[0])}`", place)

    def _install(self, words: list[str], cwd: str, place: Place) -> None:
        verb = next(n for n, word in enumerate(words) if word.startswith(("install", "create", "env")))
        tool = next(filter(None, (re.search("pip|apt", word) for word in words[:verb])), ["conda"])[0]
        for option, word in _arguments(words[verb + 1 :], tool):
            if not is_known(word):
                why = "import cannot determine its value without building the Dockerfile"
                self.found.log.left_out(place, f"`{readable(word)}`: {why}", needs_action=True)
            elif option in ("-r", "--requirement") or (tool == "conda" and option in ("-f", "--file")):
                self._file(word, cwd, place)
            elif tool == "conda" and option in ("-c", "--channel"):
                self.entries.append(("channels", word, place))
            elif tool == "pip" and "://" in word and option not in ("", "-e", "--editable"):
                self.entries.append(("pip", shlex.join([option, word]), place))
            elif option in ("", "-e", "--editable") and words[verb] != "env":
                self._package(tool, word, cwd, place)

    def _package(self, tool: str, word: str, cwd: str, place: Place) -> None:
        if tool == "conda":
            self.entries.append(("dependencies", word, place))
        elif tool == "pip" and "://" not in word and re.match(r"\.|[^:]*/", word):
            self._folder(word, cwd, place)
        elif tool == "pip":
            if not re.match(r"(pip|wheel|uv)(?![\w.-])", word):
                self.entries.append(("pip", word, place))
        elif python := re.fullmatch(r"python(3\.\d+)", word):
            self.found.hints.append(python_hint(f"=={python[1]}", word, place))
        elif not _APT_OF_THE_IMAGE.fullmatch(name := word.partition("=")[0]):
            self.found.settings.append(Package("apt", name, name, place))

    def _in_workspace(self, path: str) -> Path | None:
        """Through a COPY, or a clone of this very project."""
        own = {folder: "." for folder, url in self.clones.items() if self._is_own(url)}
        for target, source in reversed([(layout.WORKSPACE, "."), *own.items(), *self.copies.items()]):
            if f"{path}/".startswith(f"{target.rstrip('/')}/"):
                candidate = self.found.workspace / source / path[len(target) :].lstrip("/")
                if candidate.exists() and self.found.relative(candidate.resolve()):
                    return candidate
        return None

    def _is_own(self, url: str) -> bool:
        return repository_name(url) == repository_name(f"//host/{self.found.workspace.name}")

    def _file(self, word: str, cwd: str, place: Place) -> None:
        path = (
            self._in_workspace(posixpath.normpath(posixpath.join(cwd, word))) or self.found.workspace / word
        )
        if not path.is_file() or not self.found.relative(path):
            self.found.log.left_out(place, f"{word}: the workspace has no such file", needs_action=True)
        elif path.resolve() not in self.found.given:
            (read_environment if path.suffix in (".yml", ".yaml") else read_requirements_file)(
                path, self.found
            )

    def _folder(self, word: str, cwd: str, place: Place) -> None:
        name, bracket, extras = word.partition("[")
        path = posixpath.normpath(posixpath.join(cwd, name))
        clone = next((folder for folder in self.clones if f"{path}/".startswith(f"{folder}/")), None)
        if (folder := self._in_workspace(path)) and folder.is_dir():
            try:
                read_project(folder, place, self.found, bracket + extras)
            except InputError as fault:
                self.found.log.left_out(place, f"`{word}`: {fault.cause}", needs_action=True)
        elif clone:
            inner = path[len(clone) + 1 :]
            self.entries.append(
                ("pip", self.clones[clone] + (f"#subdirectory={inner}" if inner else ""), place)
            )
        else:
            self.found.log.left_out(
                place, f"`{word}`: it is not a folder of the workspace", needs_action=True
            )


def _arguments(words: list[str], tool: str) -> Iterator[tuple[str, str]]:
    """Each value with the option that it belongs to, if any."""
    option = ""
    for word in words:
        name, is_joined, value = word.partition("=")
        if option or not word.startswith("-"):
            yield option, word
            option = ""
        elif is_joined and word.startswith("--"):
            yield name, value
        elif _WITH_A_VALUE.fullmatch(word) and (tool != "apt" or word in ("-o", "-t")):
            option = word
        elif re.fullmatch(r"-[qUv]+[re]", word):
            option = f"-{word[-1]}"
