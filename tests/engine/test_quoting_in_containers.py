"""A user's text stays text, as BuildKit and compose read our files. Each gets many values at once."""

import json
import shlex

import pytest
from support.cli import docker, envforge, write
from support.texts import awkward_texts, escaped

TEXTS = awkward_texts(200, seed=4)
WITH_LINES = awkward_texts(200, seed=5, also=["\n", "\r\n", "\x1b", "\x7f", "\x85", "\u2028"])


def named(pattern, texts):
    return {pattern.format(index): text for index, text in enumerate(texts)}


def spec_of(**keys):
    return "".join(f"{key}: {json.dumps(value)}\n" for key, value in keys.items())


def test_in_the_image_and_the_container(plain, tmp_path):
    own = named("TEXT{}", TEXTS) | named("TEXT{}_PATH", TEXTS)
    beside = named("BESIDE{}", TEXTS)
    at_run_time = named("LATER{}", WITH_LINES)
    spec = spec_of(
        env={
            **{name: escaped(text) for name, text in own.items()},
            **{name: f"{escaped(text)}$USER.{escaped(text)}" for name, text in beside.items()},
        },
        container={"env": at_run_time},
    )
    folder = plain.variant(tmp_path, spec)
    envforge("build", folder, "--no-verify").ok()
    code = "import json, os; print(json.dumps(dict(os.environ)))"
    found = json.loads(envforge("run", folder, "--", "python", "-c", code).ok().out)
    expected = own | {name: f"{text}dev.{text}" for name, text in beside.items()} | at_run_time
    assert {name: found.get(name) for name in expected} == expected


@pytest.mark.slow
def test_in_a_command_that_quotes_it(plain, tmp_path):
    command = f"printf '%s\\0' {shlex.join(WITH_LINES)} >/opt/printed"
    envforge("build", plain.variant(tmp_path, spec_of(post_install=[command])), "--no-verify").ok()
    code = "import json; print(json.dumps(open('/opt/printed', newline='').read()))"
    printed = json.loads(envforge("run", tmp_path, "--", "python", "-c", code).ok().out)
    assert printed.split("\0")[:-1] == WITH_LINES


@pytest.mark.parametrize("where", ["the template", "merged settings", "the local override"])
def test_in_the_compose_files(plain, tmp_path, where):
    folder = tmp_path / "项目 $HOME ${A:-b} 'c' #d"
    names = [f"{index}{text}." for index, text in enumerate(TEXTS) if not {":", "/"} & set(text)]
    for name in names:
        (folder / name).mkdir(parents=True)
    env = named("LATER{}", WITH_LINES)
    container = {"env": env, "mounts": [f"./{name}:/data/{name}" for name in names]}
    settings = spec_of(
        container=container | ({"compose": {"tty": True}} if where == "merged settings" else {})
    )
    is_local = where == "the local override"
    plain.variant(folder, "" if is_local else settings)
    write(folder / "envforge.local.yaml", settings if is_local else "")
    envforge("render", folder).ok()
    files = (f"--file={folder}/.devcontainer/{name}.yaml" for name in ("compose", "compose.local"))
    # Its output is a compose file too, so it doubles each dollar again.
    config = json.loads(docker("compose", *files, "config", "--format=json").replace("$$", "$"))
    service = config["services"]["dev"]
    assert {name: service["environment"][name] for name in env} == env
    mounts = {volume["target"]: volume["source"] for volume in service["volumes"]}
    assert {target: source for target, source in mounts.items() if target.startswith("/data/")} == {
        f"/data/{name}": str(folder / name) for name in names
    }
    assert mounts["/workspace"] == str(folder)
