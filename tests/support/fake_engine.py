"""An engine in memory, for the logic of build, verify and clean. tests/engine has the real one."""

import json
import tarfile
from dataclasses import dataclass, replace
from pathlib import Path

from envforge.common.hashing import digest
from envforge.engine.base import Engine
from envforge.engine.errors import EngineLost, EngineRefused, RegistryError, StepFailed
from envforge.engine.model import CommandResult, ContainerInfo, ImageInfo

BASE = "fake/base:1"
PASSED = CommandResult(0, json.dumps({"ok": True, "detail": "fine"}))


class FakeImages:
    def __init__(self):
        self.by_tag = {}
        self.registry = {}
        self.refuses_pushes = False

    def add(self, tag, labels):
        self.by_tag[tag] = ImageInfo(
            f"sha256:{digest(tag, labels)}", (tag,), labels, "linux/amd64", digest(tag)
        )

    def find(self, reference):
        return next((image for image in self.by_tag.values() if reference in (image.id, *image.tags)), None)

    def with_labels(self, *labels):
        return [image for image in self.by_tag.values() if set(labels) <= image.labels.keys()]

    def push(self, id, name):
        if self.refuses_pushes:
            raise RegistryError("denied")
        self.registry[name] = id
        return id

    def remove(self, reference):
        del self.by_tag[self.find(reference).tags[0]]


class FakeBuilder:
    exports_cache = False
    hashes_stages_by_file = True

    def __init__(self, images):
        self.images = images
        self.built = []
        self.failing = {}
        """What a step prints before it fails, by the variant's name."""

    def labels(self, *, for_registry):
        return {}

    def build(self, targets, progress):
        for target in targets:
            self.built.append(target)
            if printed := self.failing.get(target.name):
                target.log.write_text(printed)
                yield target, StepFailed("a step", [printed], target.log)
            else:
                self.images.add(target.tag, target.labels)
                yield target, None


class FakeRunner:
    def __init__(self):
        self.existing = {}
        self.started = []
        self.executed = []
        self.copied = set()
        self.results = {}
        """By a word of the command. Any other command passes."""

    def add(self, name, labels, *, is_stopped=False, uses=()):
        self.existing[name] = ContainerInfo(name, name, labels, is_stopped, frozenset(uses))

    def run(self, spec, command, seconds):
        raise EngineRefused("could not select device driver")

    def start(self, spec, name, lifetime):
        self.started.append(spec)
        self.add(name, spec.labels)

    def execute(self, container, command, seconds, on_line=None):
        assert container in self.existing
        self.executed.append(command)
        words = [word for word in self.results if any(word in argument for argument in command)]
        return self.results[words[0]] if words else PASSED

    def copy_in(self, container, tar):
        with tarfile.open(fileobj=tar) as archive:
            self.copied.update(archive.getnames())

    def containers(self, label=None, *, include_stopped=True):
        return [
            container
            for container in self.existing.values()
            if (label is None or label in container.labels) and (include_stopped or not container.is_stopped)
        ]

    def remove(self, container):
        self.existing.pop(container, None)

    remove_stopped = remove

    def resolve(self, service):
        return replace(service, settings={"volumes": []})


class FakeStorage:
    def volumes(self, label):
        return {}

    networks = volumes

    def download_caches(self):
        return []


@dataclass(frozen=True, kw_only=True)
class FakeEngine(Engine):
    own_builder: FakeBuilder
    answers: bool = True
    has_bridge = True
    name = "Fake"
    program = "fake"
    prune_command = "fake prune"

    def builder(self, name):
        return self.own_builder

    def require_usable(self):
        pass

    def require_answer(self):
        if not self.answers:
            raise EngineLost


def fake_engine():
    """It has one core, so checks run in order; and it is remote, so the workspace mount is not tried."""
    images = FakeImages()
    images.add(BASE, {})
    return FakeEngine(
        images=images,
        runner=FakeRunner(),
        storage=FakeStorage(),
        own_builder=FakeBuilder(images),
        version="28.5.2",
        machine="x86_64",
        cores=1,
        memory=2**33,
        data_folder=Path("/nowhere"),
        is_remote=True,
    )
