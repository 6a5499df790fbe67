"""From a repository with no spec to a verified environment, in two commands."""

import shutil

import pytest
import yaml
from support.checks import skipping_all_but
from support.cli import envforge, write
from support.extensions import setuptools_project

SCRIPT = r"""#!/bin/bash
# 训练
source ~/miniconda3/etc/profile.d/conda.sh
conda activate research
ROOT=$(cd "$(dirname "$0")/.." && pwd)
EPOCHS=${EPOCHS:-3}
export PYTHONPATH="$ROOT/my lib:$PYTHONPATH"
for seed in 7 8; do
    RUN_NAME="实验 $seed" %s "$ROOT/train.py" \
        --steps $((EPOCHS * 10)) --price '$5' 2>&1 | tee log.txt
done
"""
LAUNCH_JSON = """{
    // From a blog.
    "configurations": [{
        "name": "Train", "type": "python", "request": "launch",
        "python": "/home/me/miniconda3/envs/research/bin/python",
        "program": "/home/me/old-place/train.py",
        "args": ["--steps", "30", "--price", "$5"],
        "env": {"PYTHONPATH": "$PWD/my lib:$PYTHONPATH", "RUN_NAME": "实验 7", "FROM": "the editor"},
    }],
}
"""
# Its last line is reached only if all that the files say has arrived.
TRAIN = """import os, sys
import docopt, ours
assert (docopt.__version__, os.environ["RUN_NAME"]) == ("0.6.2", "实验 7")
assert sys.argv[1:] == ["--steps", "30", "--price", "$5"], sys.argv
%s
print("trained")
"""


def repository(folder, requirements, starter, more_code):
    write(folder / "requirements.txt", f"# 依赖\r\n{requirements}\r\ndocopt==0.6.2\r\n".encode("utf-16"))
    write(folder / "scripts/train.sh", (SCRIPT % starter).encode("gbk"))
    write(folder / "train.py", TRAIN % more_code)
    write(folder / "my lib/ours.py", "")
    return folder


def import_and_build(folder, *files):
    """Between the two it skips our own samples, and has each entry run on to the last line."""
    envforge("import", *files, cwd=folder).ok()
    spec = yaml.safe_load((folder / "envforge.yaml").read_text())
    spec["launch"] = [{**entry, "break_at": "train.py:6"} for entry in spec["launch"]]
    write(folder / "envforge.yaml", yaml.safe_dump(spec) + skipping_all_but("versions"))
    return envforge("build", "--json", cwd=folder).ok()


@pytest.mark.slow
def test_a_repository_with_no_framework(plain, tmp_path):
    folder = repository(tmp_path / "test 研究", "", "python -u", "")
    write(folder / ".vscode/launch.json", LAUNCH_JSON.encode("utf-8-sig"))
    shutil.copy(plain.folder / "envforge.lock", folder)  # to share its layers
    checks = import_and_build(folder, "requirements.txt", "scripts/train.sh", ".vscode/launch.json").checks
    assert checks["versions"]["status"] == "passed"
    for name in ("scripts/train", "Train (container)"):
        assert "stopped at train.py:6" in checks[f"launch:{name}"]["detail"]
    assert "// From a blog." in (folder / ".vscode/launch.json").read_text()


@pytest.mark.slow
def test_a_repository_with_an_extension(plain, tmp_path):
    folder = repository(tmp_path / "test-ops", "-e ./ops", "python", "import ops; assert ops.answer() == 42")
    setuptools_project(folder / "ops", "ops")
    shutil.copy(plain.folder / "envforge.lock", folder)
    checks = import_and_build(folder, "requirements.txt", "scripts/train.sh").checks
    assert "1 compiled file" in checks["import:ops"]["detail"]
    assert "stopped at train.py:6" in checks["launch:scripts/train"]["detail"]


@pytest.mark.slow
def test_a_repository_with_torch_and_torchrun(torch, tmp_path):
    version = torch.result.environment["framework"]["version"]
    starter = "torchrun --nproc_per_node=${GPUS:-2} --master_port 29500"
    code = 'import torch; assert os.environ["WORLD_SIZE"] == "2"'
    folder = repository(tmp_path / "test-research", f"torch=={version}+cpu", starter, code)
    shutil.copy(torch.folder / "envforge.lock", folder)
    result = import_and_build(folder, "requirements.txt", "scripts/train.sh")
    assert result.environment["framework"] == {"name": "torch", "version": version}
    assert "stopped at train.py:6" in result.checks["launch:scripts/train"]["detail"]
