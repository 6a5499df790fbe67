"""An ordinary user builds the torch example with Podman, exports it, and runs it as on a cluster."""

import json
import re
import shutil
import time

import pytest
from support.checks import skipping_all_but, statuses
from support.cli import ENVFORGE, REPOSITORY, envforge, write
from support.faults import Started, is_running, small_disk, wait_until

pytestmark = pytest.mark.slow

# Starts the command once for each node. The script tells the nodes apart by HOSTNAME.
SRUN = """#!/bin/bash
HOSTNAME=node-a "$@" & first=$!
HOSTNAME=node-b "$@" && wait $first
"""
ALL_REDUCE = """import runpy, torch
from torch import distributed

runpy.run_path("test.py")  # each rank asks for the JIT extension
distributed.init_process_group("gloo")
total = torch.tensor([10 ** distributed.get_rank()])
distributed.all_reduce(total)
open(f"total-{distributed.get_rank()}", "w").write(str(total.item()))
distributed.destroy_process_group()
"""


@pytest.fixture(scope="module")
def person(podman_user):
    person = podman_user.in_folder("my öp's, torch")
    shutil.copytree(
        REPOSITORY / "examples/torch", person.project, ignore=shutil.ignore_patterns(".*", "*.lock")
    )
    person.own(person.project)
    assert set(person.envforge("build", "--json").ok().statuses.values()) == {"passed"}
    started = time.monotonic()
    person.envforge("export", "--output", "ops.sif").ok()
    person.export_seconds = time.monotonic() - started
    return person


def test_the_export_is_quick_and_small(person):
    size = (person.project / "ops.sif").stat().st_size
    print(f"The export took {person.export_seconds:.0f} s, and has {size / 1e6:.0f} MB.")
    assert size < 10**9
    assert person.export_seconds < 120


def test_the_checks_pass_with_no_envforge(person):
    assert person.execute("sh", "-c", "command -v envforge").status != 0
    assert person.execute("./ops.sh", "--verify", "--json").ok().statuses == statuses("torch")


def test_the_report_is_that_of_verify(person):
    def rows(result):
        return [re.sub(r"[\d.]+ s|reused| +", "", line) for line in result.out.splitlines()]

    theirs = person.envforge("verify", "--check", "framework").ok()
    assert rows(person.execute("./ops.sh", "--verify", "--check", "framework").ok()) == rows(theirs)


def test_a_required_gpu_fails_the_cpu_image(person):
    result = person.execute("./ops.sh", "--verify", "--json", "--check", "workspace", "--require-gpu")
    assert result.fails(1).statuses == {"workspace": "passed", "gpu": "failed"}


def test_the_image_is_unpacked_at_most_once(person):
    person.execute("./ops.sh", "true").ok()
    result = person.execute("./ops.sh", "sh", "-c", 'cat; echo "$0"; exit 9', "a $b 'c'", stdin="typed ")
    assert (result.status, result.out, result.err) == (9, "typed a $b 'c'\n", "")


def test_the_hosts_packages_stay_out_and_slurms_variables_pass(person):
    for folder in (person.home / ".local/lib/python3.11/site-packages", person.project / "modules"):
        person.write(folder / "numpy.py", "raise SystemExit('the wrong numpy')")
    passed = {"SLURM_PROCID": "3", "SLURM_JOB_NAME": "a $(b), 'c'", "NCCL_DEBUG": "INFO", "MASTER_ADDR": "x"}
    kept_out = dict.fromkeys(
        ("PYTHONPATH", "CUDA_HOME", "LD_LIBRARY_PATH", "NCCL_HOME"), "/workspace/modules"
    )
    script = "import json, os, numpy; print(json.dumps(dict(os.environ)))"
    seen = json.loads(person.execute("./ops.sh", "python", "-c", script, env=passed | kept_out).ok().out)
    assert seen.items() >= (passed | {"HOME": "/home/dev"}).items()
    assert [name for name, value in seen.items() if "/workspace/modules" in value] == []


def test_a_jit_extension_uses_the_header_and_stops_in_gdb(person):
    source = (person.project / "test.cpp").read_text()
    person.write("test.cpp", source.replace("ATen/core/Tensor.h", "ATen/ATen.h"))
    gdb = ("gdb", "--batch", "-ex", "break test.cpp:6", "-ex", "run", "--args")
    assert "Breakpoint 1, " in person.execute("./ops.sh", *gdb, "python", "test.py").ok().out
    assert list((person.home / f"tmp/envforge-{person.uid}/headers").rglob("*.gch"))


def test_the_sbatch_script_of_the_docs_runs_on_two_nodes(person):
    page = (REPOSITORY / "docs/how-to/clusters.md").read_text()
    person.write("job.sh", re.search(r"```bash\n(.*?)```", page, re.DOTALL)[1])
    person.write("train.py", ALL_REDUCE)
    person.write("slurm/srun", SRUN).chmod(0o755)
    person.write("slurm/scontrol", "#!/bin/sh\necho 127.0.0.1; echo other\n").chmod(0o755)
    slurm = {"SLURM_NNODES": "2", "SLURM_GPUS_ON_NODE": "2", "SLURM_JOB_ID": "7", "GLOO_SOCKET_IFNAME": "lo"}
    # An empty data folder, so that both nodes also prepare the image at the same time.
    slurm |= {
        "PATH": f"{person.project}/slurm:{person.env['PATH']}",
        "ENVFORGE_DATA": f"{person.home}/shared",
    }
    job = person.execute("bash", "job.sh", env=slurm, timeout=600).ok()
    assert [(person.project / f"total-{rank}").read_text() for rank in range(4)] == ["1111"] * 4
    assert job.err.count("it is unpacked once") <= 1


@pytest.fixture
def with_apptainer(podman_user, tmp_path):
    """For the suite's own user, whose engine is Docker."""
    (tmp_path / "tmp").mkdir()
    return {"PATH": f"/usr/local/bin:/usr/bin:{podman_user.env['PATH']}", "TMPDIR": str(tmp_path / "tmp")}


def test_dockers_image_is_exported_too(plain, podman_user, with_apptainer, workspace):
    env = with_apptainer
    write("ops.sh", "my own script")
    envforge("export", plain.folder, "--output=ops.sif", env=env).fails(2, "ops.sh exists", "--force")
    envforge("export", plain.folder, "--output=ops.sif", "--force", env=env).ok()
    on_cluster = podman_user.in_folder("copied")
    on_cluster.own(shutil.copytree(workspace, on_cluster.project))
    on_cluster.execute("./ops.sh", "--verify", "--check=versions").ok()


def test_an_image_that_has_not_passed_is_refused(plain, with_apptainer, workspace):
    plain.variant(workspace, skipping_all_but("tools") + "env: {NOT: verified}")
    envforge("build", "--no-verify").ok()
    envforge("export", "--output=ops.sif", env=with_apptainer).fails(2, "has not passed its checks")
    envforge("verify").ok()
    write("envforge.yaml", (workspace / "envforge.yaml").read_text().replace("verified", "built"))
    envforge("export", "--output=ops.sif", env=with_apptainer).fails(2, "has changed since")
    assert list(workspace.glob("ops.*")) == []


@pytest.mark.parametrize("full", ["output", "temporary"])
def test_a_full_disk_leaves_no_file(plain, with_apptainer, tmp_path, workspace, full):
    with small_disk(tmp_path / "small") as disk:
        output = disk.folder if full == "output" else workspace
        env = with_apptainer | ({"APPTAINER_TMPDIR": str(disk.folder)} if full == "temporary" else {})
        result = disk.execute(*ENVFORGE, "export", plain.folder, f"--output={output}/ops.sif", env=env)
        result.fails(3, "space")
        assert [*disk.outside.iterdir(), *workspace.iterdir(), *(tmp_path / "tmp").iterdir()] == []


@pytest.mark.parametrize("step", ["read the image", "write the SIF file"])
def test_an_interrupt_leaves_no_file(plain, with_apptainer, tmp_path, workspace, step):
    with Started("export", plain.folder, "--output=ops.sif", env=with_apptainer) as export:
        export.wait_for(step)
        time.sleep(2)
        export.press_ctrl_c()
        assert export.result().status == 130
    wait_until(lambda: not is_running("oci:image"), 5)
    assert [*workspace.iterdir(), *(tmp_path / "tmp").iterdir()] == []
