"""No secret's value reaches the spec or the report, by whichever way it travels."""

import json
from pathlib import Path

import pytest
from support.cli import write
from support.importing import imported, mentions

VALUE = "fake-value"


def without_leak(files):
    write("train.py", "")
    result = imported(files)
    assert "fake" not in str(result) + Path("envforge.yaml").read_text()
    return result


def test_no_secret_reaches_the_spec_or_the_report(workspace):
    script = """export HF_TOKEN=hunter2 https_proxy=http://me:hunter2@proxy.example.com
        python train.py --api-key hunter2b --db=postgres://me:hunter2c@example.com/a --max_token 5"""
    result = imported(
        {
            "run.sh": script,
            "other.sh": "python -c 1 --password hunter2\npip install -i https://me:hunter2@example.com a",
        }
    )
    assert result.spec["container"] == {"env": ["HF_TOKEN", "API_KEY", "SECRET_URL_3"]}
    assert result.spec["launch"][0]["args"] == [
        "--api-key",
        "$API_KEY",
        "--db=$SECRET_URL_3",
        "--max_token",
        "5",
    ]
    assert "hunter2" not in str(result)


@pytest.mark.parametrize(
    ("lines", "args"),
    [
        ("python train.py --token $HF_TOKEN", ["--token", "$HF_TOKEN"]),
        ('python train.py hub.token=$HF_TOKEN -k "${HF_TOKEN}"', ["hub.token=$HF_TOKEN", "-k", "$HF_TOKEN"]),
        ("A=$HF_TOKEN; B=x-$A; python train.py $B", ["x-$HF_TOKEN"]),
        ('f() { python train.py "$1"; }; f $HF_TOKEN', ["$HF_TOKEN"]),
        ('L=(--k $HF_TOKEN); python train.py "${L[@]}"', ["--k", "$HF_TOKEN"]),
        ('eval "python train.py $HF_TOKEN"', ["$HF_TOKEN"]),
        ("python train.py $(echo $HF_TOKEN)", None),
        ("python train.py ${HF_TOKEN:0:7} ${HF_TOKEN%e} ${HF_TOKEN/v/w}", None),
        (f"python train.py -x {VALUE}", ["-x", "$HF_TOKEN"]),
        ('AUTH="Bearer $HF_TOKEN" OTHER=$HF_TOKEN python train.py', None),
    ],
)
@pytest.mark.parametrize("setting", [f"export HF_TOKEN={VALUE}", f"HF_TOKEN=${{HF_TOKEN:-{VALUE}}}"])
def test_a_secret_stays_a_name_in_arguments_and_other_variables(workspace, setting, lines, args):
    (entry,) = without_leak({"run.sh": f"{setting}\n{lines}"}).spec["launch"]
    assert args is None or entry["args"] == args


@pytest.mark.parametrize(
    "name",
    [
        "PGPASSWORD",
        "DB_PASS",
        "MYSQL_PWD",
        "AZURE_OPENAI_KEY",
        "HF_TOKEN_READ",
        "GITHUB_PAT",
        "SSH_PRIVATE_KEY",
    ],
)
def test_a_secret_is_known_by_its_name(workspace, name):
    result = without_leak({"run.sh": f"export {name}={VALUE}\npython train.py"})
    assert result.spec["container"] == {"env": [name]}
    mentions(result.left_out, name)


@pytest.mark.parametrize("words", [f"--token {VALUE}", f"--url 'https://example.com/a?token={VALUE}&b=1'"])
def test_a_secret_that_is_written_in_an_argument_is_left_out(workspace, words):
    assert without_leak({"run.sh": f"python train.py {words}"}).spec["container"] == {"env": ["TOKEN"]}


def test_options_about_a_models_tokens_are_kept(workspace):
    args = ["--pad_token", "PAD", "--max_new_tokens", "5", "--token_file", "a.txt", "--key", "accuracy"]
    result = without_leak({"run.sh": f"python train.py {' '.join(args)}"})
    assert result.spec["launch"][0]["args"] == args
    assert "container" not in result.spec


def test_an_editors_entry_and_its_task_keep_no_secret(workspace):
    entry = {"name": "a", "type": "debugpy", "request": "launch", "program": "train.py", "preLaunchTask": "t"}
    entry |= {"args": ["-x", VALUE], "env": {"HF_TOKEN": VALUE, "HEADER": f"Bearer {VALUE}"}}
    task = {"label": "t", "type": "shell", "command": "./fetch --password fake-other"}
    write(".vscode/tasks.json", json.dumps({"tasks": [task]}))
    result = without_leak({".vscode/launch.json": json.dumps({"configurations": [entry]})})
    assert result.spec["launch"][0]["args"] == ["-x", "$HF_TOKEN"]
    assert result.spec["launch"][0]["before"] == ['./fetch --password "${PASSWORD}"']
