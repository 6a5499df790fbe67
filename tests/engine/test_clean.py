"""Only a project of the test's own is cleaned on the machine's engine; all else is on a second one."""

import json
import re
import shutil
import uuid
from pathlib import Path

import pexpect
import pytest
from support.checks import skipping_all_but
from support.cli import ENVFORGE, docker, envforge, execute, write
from support.faults import Started, is_running, wait_until
from support.own_engine import own_engine

from envforge.common.hashing import digest
from envforge.host.settings import load_settings

COMPOSE = ("compose", *(f"--file=.devcontainer/compose{part}.yaml" for part in ("", ".local", ".image")))
ENDLESS = "tests: [{name: a, run: sleep 600.25}]\n"


def built(folder, *flags, env=None):
    return envforge("build", folder, "--json", *flags, env=env).ok().environment["image"]


def derive(tag, lines, *flags, env=None):
    docker("buildx", "build", "--load", f"--tag={tag}", *flags, "-", stdin=lines, env=env)


def held(env=None):
    """The names of all that the engine holds."""
    listings = (
        ("images", "--format={{.Repository}}:{{.Tag}}"),
        ("ps", "--all", "--format={{.Names}}"),
        ("volume", "ls", "--quiet"),
        ("network", "ls", "--format={{.Name}}"),
    )
    return {name for listing in listings for name in docker(*listing, env=env).split()}


@pytest.fixture
def name(plain):
    name = f"test-clean-{uuid.uuid4().hex[:8]}"
    yield name
    for command in (("rm", "--force"), ("rmi",), ("volume", "rm")):
        execute("docker", *command, *(one for one in held() if name in one))


def renamed(plain, folder, name, extra=""):
    spec = plain.variant(folder, extra + skipping_all_but()) / "envforge.yaml"
    return write(spec, spec.read_text().replace("test-plain", name)).parent


def test_a_project_is_cleaned_of_what_is_ours_alone(plain, workspace, name):
    def ours():
        return {one for one in held() if name in one and not one.endswith("_default")}

    image = built(renamed(plain, workspace, name, f"container: {{mounts: ['{name}-data:/data']}}\n"))
    derive(f"envforge/{name}:0123456789ab", f"FROM {image}\nENV MINE=1")
    docker("tag", image, f"envforge/{name}:mine")
    docker(*COMPOSE, "create")
    before = ours()
    theirs = {f"envforge/{name}:0123456789ab", f"envforge/{name}:mine", f"{name}-data"}
    assert len(before - theirs) == 4, "an image, a container, and the volumes of the cache and the home"

    unasked = envforge("clean", workspace)
    unasked.fails(2, "Add --yes")
    assert ours() == before
    assert all(one in unasked.out for one in before - theirs)
    envforge("clean", workspace, "--yes").ok()
    assert ours() == theirs
    assert plain.image in held()

    execute("sh", ".devcontainer/initialize.sh").ok()
    build = json.loads(docker(*COMPOSE, "config", "--format=json"))["services"]["dev"]["build"]
    assert Path(build["additional_contexts"]["wheels"]).is_dir(), "the editor can still build"


@pytest.mark.slow
def test_old_keeps_the_last_built_and_the_last_verified_and_a_checkout_keeps_its_own(
    plain, workspace, tmp_path, name
):
    def version(number, folder=workspace):
        return renamed(plain, folder, name, f"env: {{VERSION: {number}}}\n")

    oldest, shared, verified = built(version(1)), built(version(2)), built(version(3))
    last = built(version(4), "--no-verify")
    assert built(version(2, tmp_path / "checkout")) == shared
    execute("sh", ".devcontainer/initialize.sh").ok()
    envforge("run", "--", "true").ok()
    before = held()
    envforge("clean", workspace, "--old", "--yes").ok()
    assert {one for one in before - held() if name in one} == {oldest}
    envforge("clean", workspace, "--yes").ok()
    assert {shared, verified, last} & held() == {shared}
    assert envforge("clean", workspace).ok().out == "There is nothing to remove.\n"


@pytest.mark.slow
def test_no_removes_nothing_and_yes_spares_what_came_into_use_meanwhile(plain, workspace, name):
    def asked():
        clean = pexpect.spawn(ENVFORGE[0], [*ENVFORGE[1:], "clean", "."], encoding="utf-8")
        clean.expect_exact(f"remove the image {image}")
        clean.expect_exact("Continue?")
        return clean

    image = built(renamed(plain, workspace, name))
    with asked() as clean:
        clean.sendline("n")
        assert "Aborted" in clean.read()
        assert image in held()
    with asked() as clean, Started("verify", renamed(plain, workspace, name, ENDLESS)) as verify:
        verify.wait_for("check test:a")
        clean.sendline("y")
        assert f"did not remove the image {image}" in clean.read()
        assert image in held()
        assert verify.poll() is None


@pytest.mark.slow
def test_a_machine_is_cleaned_of_what_is_ours_and_not_in_use(plain, workspace, tmp_path):
    stand_in = load_settings().stand_in
    with own_engine() as engine:
        env = {**engine.env, "ENVFORGE_STAND_IN": stand_in}
        engine.copy_in(stand_in, plain.image)

        def caches():
            return re.findall(r"cached mount (\S+)", engine.docker("buildx", "du", "--verbose"))

        # The user's own, some of it made to look like ours.
        derive("envforge/test-plain:0123456789ab", f"FROM {plain.image}\nENV MINE=1", env=env)
        mount = re.search(r"--mount=type=cache\S+", (plain.folder / ".devcontainer/Dockerfile").read_text())[
            0
        ]
        filling = "--mount=type=cache,target=/mine touch /mine/a /var/cache/envforge/a"
        caching = f"FROM {stand_in}\nRUN {mount} {filling}"
        derive("mine:1", caching, "--network=host", env=env)
        engine.docker("volume", "create", "mine-abcdef_envforge-cache")
        engine.docker("create", "--name=envforge-check-mine", stand_in, "true")
        service = f"services: {{dev: {{image: '{stand_in}', command: 'true', volumes: ['data:/data']}}}}"
        engine.docker(
            "compose", "-p", "mine-abcdef", "-f", "-", "create", stdin=f"{service}\nvolumes: {{data: }}"
        )
        state = Path(env["ENVFORGE_STATE"], "projects")
        notes = write(state / "0123456789ab/notes.txt", "mine")
        theirs = held(env) - {plain.image}

        # As the first release labelled it.
        labels = {"dev.envforge.inputs": "0" * 12, "dev.envforge.base-id": "sha256:0"}
        released = f"envforge/released:{digest(*labels.values())}"
        labelling = [f"--label={key}={value}" for key, value in labels.items()]
        derive(released, f"FROM {stand_in}", *labelling, env=env)
        derive("envforge/released:0123456789ab", f"FROM {released}\nENV MINE=1", env=env)
        theirs.add("envforge/released:0123456789ab")

        gone = plain.variant(
            tmp_path / "gone", "container: {compose: {networks: [default]}}\n" + skipping_all_but()
        )
        built(gone, env=env)
        engine.docker(*COMPOSE, "create", cwd=gone)
        of_gone = held(env) - theirs - {plain.image, released}
        assert len(of_gone) == 4, "a container, a network, and the volumes of the cache and the home"
        shutil.rmtree(gone)

        built(plain.variant(workspace, skipping_all_but()), env=env)
        engine.docker(*COMPOSE, "up", "--detach")
        with Started(
            "build", plain.variant(tmp_path / "busy", ENDLESS + skipping_all_but()), env=env
        ) as busy:
            wait_until(lambda: is_running("sleep\x00600.25"))
            before = held(env)
            result = envforge("clean", "--yes", env=env).ok()
            assert before - held(env) == {released, *of_gone}
            assert f"skipping {tmp_path}/busy, because" in result.err
            assert busy.poll() is None
            assert sorted(caches()) == ["/mine", "/var/cache/envforge"]
            busy.kill()

        derive(released, f"FROM {stand_in}", *labelling, env=env)
        envforge("clean", "--old", "--yes", env=env).ok()
        assert released in held(env), "it may be in use by a project that this state does not know"
        assert not is_running("sleep\x00600.25")
        assert len(caches()) == 2
        result = envforge("clean", "--yes", env=env).ok()
        assert f"keeping the image {plain.image}, which the container" in result.err
        assert (len(held(env) - theirs), caches()) == (4, ["/mine"]), (
            "the running dev container keeps its own"
        )

        engine.docker(*COMPOSE, "stop")
        envforge("clean", "--yes", env=env).ok()
        assert held(env) == theirs
        assert notes.exists()
        assert len(list(state.iterdir())) == 3
