"""Known failures, made to happen in the image with no framework: each is ruled out or seen, and explained."""

import json
import os
import shlex
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from support.checks import skipping_all_but
from support.cli import docker, envforge, execute, write
from support.failures import TOOLS, explained, in_image, online
from support.packages import make_wheel, publish, serving

from envforge.host.settings import load_settings
from envforge.plan.compat_data import toolchain

slow = pytest.mark.slow
CHECK_TOOLS = f"python /runtime checks.tools {shlex.quote(TOOLS)}"
OLD_LIBSTDCXX = "/usr/lib/x86_64-linux-gnu/libstdc++.so.6"
LOADS = "python -c 'import ctypes, sys; ctypes.CDLL(sys.argv[1])'"


def test_the_runtime_suits_the_compiler_and_an_older_one_is_told_by_its_path(plain):
    script = f"""echo '#include <iostream>' | $CXX -shared -fPIC -xc++ - -o op.so
        {LOADS} ./op.so; {LOADS} libgomp.so.1; echo loaded
        mkdir -p env/lib; cp -L {OLD_LIBSTDCXX} env/lib
        for old in {OLD_LIBSTDCXX} /tmp/env/lib/libstdc++.so.6; do
            echo ===; ! LD_PRELOAD=$old {LOADS} ./op.so
            echo ===; ! LD_PRELOAD=$old python /runtime checks.libraries '{{"framework": null}}'
        done"""
    sound, *logs = in_image(plain, script).ok().out.split("===")
    assert sound == "loaded\n"
    assert [*map(explained, logs)] == [["system-libstdcxx"]] * 2 + [["environment-libstdcxx"]] * 2


def test_a_python_home_for_every_program_fails_the_check(plain):
    result = in_image(plain, CHECK_TOOLS, "--env=PYTHONHOME=/opt/env")
    assert (result.status, explained(result.out)) == (1, ["foreign-python"])


@slow
def test_an_entrys_variables_reach_the_program_and_not_gdb(plain, workspace):
    write("a.py", "import os\nassert os.environ['PYTHONHOME']")
    env = {"PYTHONHOME": "/opt/env", "LD_LIBRARY_PATH": "/opt/env/lib"}
    entry = {"name": "a", "debugger": "gdb", "program": "a.py", "env": env}
    plain.variant(workspace, f"launch: [{json.dumps(entry)}]\n{skipping_all_but()}")
    assert "which py-bt shows" in envforge("build", "--json").ok().checks["launch:a"]["detail"]


@slow
def test_condas_older_ncurses_on_the_library_path_fails_the_check(plain, workspace):
    # Newer builds of it have the symbol versions that bash asks for.
    old = "conda create -qy --prefix=/opt/old --no-deps ncurses=6.2"
    extra = f"post_install: [{old}]\ncontainer: {{env: [LD_LIBRARY_PATH=/opt/old/lib]}}\n"
    plain.variant(workspace, extra + skipping_all_but("tools"))
    check = envforge("build", "--json").checks["tools"]
    assert check["detail"].startswith("bash loads an incompatible library: bash: /opt/old/lib/libtinfo")
    assert [one["id"] for one in check["explanations"]] == ["conda-libraries-exported"]


def test_a_workspace_that_the_user_cannot_write_to_fails_the_check(plain, tmp_path):
    tmp_path.chmod(0o755)
    result = in_image(plain, CHECK_TOOLS, f"--volume={tmp_path}:/workspace", "--user=54321")
    result.fails(1)
    assert "UID 54321 cannot write to /workspace" in result.out


def test_a_glibc_that_is_too_old_for_the_editor_fails_the_check(plain):
    pretend = """echo "import os; os.confstr = lambda _: 'glibc 2.27'" >sitecustomize.py"""
    result = in_image(plain, f"{pretend}; PYTHONPATH=/tmp {CHECK_TOOLS}")
    result.fails(1)
    assert "has glibc 2.27, but VS Code needs 2.28" in result.out


@slow
def test_a_base_that_has_uid_1000_gives_it_up(plain, workspace):
    base = "envforge/test-like-ubuntu:bookworm"
    dockerfile = f"FROM {load_settings().stand_in}\nRUN useradd --uid 1000 --create-home ubuntu"
    docker("buildx", "build", "--load", "--network=none", f"--tag={base}", "-", stdin=dockerfile)
    plain.variant(workspace, f"base: {base}\n{skipping_all_but('tools')}")
    image = envforge("build", "--json").ok().environment["image"]
    script = "touch /workspace/a ~/a; id; getent passwd ubuntu || echo gone"
    shown = docker("run", "--rm", "--pull=never", "--network=none", image, "sh", "-ec", script)
    assert shown == "uid=1000(dev) gid=1000(dev) groups=1000(dev)\ngone"


@slow
def test_opencv_imports_where_a_dependency_brought_it_and_not_where_it_was_added_later(
    plain, workspace, tmp_path
):
    make_wheel(tmp_path / "wheels", "an-ocr", "1", ["opencv-python"], code="import cv2")
    tests = "tests: [{name: a, run: python -c 'import an_ocr'}]\n"
    plain.variant(workspace, f"packages: {{pip: [an-ocr]}}\n{tests}{skipping_all_but()}")
    result = envforge("build", "--json", env={"ENVFORGE_WHEEL_FOLDERS": str(tmp_path / "wheels")})
    assert result.ok().statuses["test:a"] == "passed"
    assert explained(online(plain, "uv pip install -q opencv-python; python -c 'import cv2'").out) == [
        "no-libgl"
    ]


def test_pip_on_two_frameworks_is_explained(plain, tmp_path):
    """pip is real; the wheels are made up, with the pins of the real ones."""
    tmp_path.chmod(0o755)
    for name, version, runtime in (("torch", "2.5.1", "12.4.127"), ("paddlepaddle-gpu", "3.1.0", "12.3.101")):
        make_wheel(tmp_path, name, version, [f"nvidia-cuda-runtime-cu12=={runtime}"])
        make_wheel(tmp_path, "nvidia-cuda-runtime-cu12", runtime)
    script = "pip install --no-index --find-links=/wheels torch paddlepaddle-gpu"
    assert explained(in_image(plain, script, f"--volume={tmp_path}:/wheels").out) == ["two-frameworks"]


@slow
def test_an_isolated_build_does_not_see_the_installed_torch(plain):
    """pip is real; torch is an empty module."""
    script = """touch /opt/env/lib/python3.11/site-packages/torch.py; mkdir op; cd op
        echo 'import setuptools, torch; setuptools.setup(name="op")' >setup.py
        pip install --no-build-isolation .; echo ===; pip install ."""
    shared, isolated = online(plain, script).out.split("===")
    assert "Successfully installed op" in shared
    assert explained(isolated) == ["build-isolation"]


def test_dockers_defaults_deny_ptrace_and_our_capability_allows_it(plain):
    script = "setpriv --reuid=1000 sleep 60 & sleep 0.2; gdb -batch -p $! -ex 'print 6 * 7'"
    assert explained(in_image(plain, script, "--user=0").out) == ["ptrace-denied"]
    allowed = in_image(plain, script, "--user=0", "--cap-add=SYS_PTRACE").ok().out
    assert "$1 = 42" in allowed
    assert explained(allowed) == []


def test_conda_activate_in_a_script_is_explained(plain):
    assert explained(in_image(plain, "conda activate base").out) == ["conda-not-active"]


def test_a_healthy_build_and_its_checks_get_no_explanation(plain, tmp_path):
    # The engine may have had that image already, and so no log of it.
    new = envforge(
        "build", plain.variant(tmp_path, f"env: {{NEW: {tmp_path}}}"), "--no-verify", "--json"
    ).ok()
    images = (plain.image, new.environment["image"])
    logs = Path(os.environ["ENVFORGE_STATE"]).rglob("build.log")
    ours = [text for text in map(Path.read_text, logs) if any(image in text for image in images)]
    assert ours
    assert explained("\n".join([*ours, plain.result.out, plain.result.err])) == []


@slow
@pytest.mark.parametrize(("version", "works"), [("69.5.1", True), ("70.0.0", False), ("82.0.0", False)])
def test_setuptools_70_is_where_old_imports_break(plain, version, works):
    result = online(
        plain, f"uv pip install -q setuptools=={version}; python -c 'from pkg_resources import packaging'"
    )
    assert (result.status, explained(result.out)) == ((0, []) if works else (1, ["newer-setuptools"]))


@slow
def test_an_older_nvcc_refuses_the_default_gcc(plain):
    script = """packages="cuda-nvcc-tools cuda-crt-dev_linux-64 cuda-cudart-dev_linux-64 cuda-version=12.4"
        conda create -qy --prefix=./cuda $packages >/dev/null
        touch a.cu; cuda/bin/nvcc -I cuda/targets/x86_64-linux/include -c a.cu"""
    log = online(plain, script).out
    assert explained(log) == ["gcc-too-new"], log


@slow
def test_debian_13_refuses_an_executable_stack_and_knows_opencvs_packages(plain, workspace):
    for_opencv = " ".join(toolchain().apt_for_wheels["opencv-python"])
    script = f"""echo 'int a;' | $CC -shared -fPIC -Wl,-z,execstack -xc - -o op.so
        {LOADS} ./op.so
        sed -i '1!d; s/bookworm/trixie/' /etc/apt/sources.list
        apt-get -qq update; apt-get -qq download libc6; dpkg --extract libc6*.deb .
        apt-get --simulate install {for_opencv} | grep '^Inst libglib'
        echo ===; new=/tmp/usr/lib/x86_64-linux-gnu
        $new/ld-linux-x86-64.so.2 --library-path $new /opt/env/bin/{LOADS} ./op.so"""
    write(plain.variant(workspace, "") / "envforge.local.yaml", "container: {compose: {user: '0'}}")
    envforge("build", "--no-verify").ok()
    printed = envforge("run", "--", "bash", "-ec", f"exec 2>&1; cd /tmp\n{script}").out
    packages, _, log = printed.partition("===")
    assert "libglib2.0-0t64" in packages
    assert explained(log) == ["executable-stack"]


@slow
def test_a_tag_that_the_registry_lacks_is_explained():
    class Registry(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path == "/v2/" else 404)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(b'{"errors": [{"code": "MANIFEST_UNKNOWN", "message": "manifest unknown"}]}')

    with HTTPServer(("127.0.0.1", 0), Registry) as registry:
        threading.Thread(target=registry.serve_forever, daemon=True).start()
        result = execute("docker", "pull", f"127.0.0.1:{registry.server_port}/cuda:11.0-base")
        registry.shutdown()
    assert explained(result.err) == ["image-gone"]


@slow
def test_a_registry_that_never_answers_is_explained():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        result = execute("docker", "pull", f"127.0.0.1:{silent.getsockname()[1]}/cuda:12.4")
    assert explained(result.err) == ["registry-unreachable"], result.err


def test_an_index_on_the_hosts_loopback_is_reached_only_on_the_hosts_network(plain, tmp_path):
    publish(tmp_path, "private", "1.0", path="simple")
    with serving(tmp_path) as index:
        script = f"UV_HTTP_RETRIES=0 uv pip install --index-url={index.url}/simple private"
        own = in_image(plain, script)
        docker("run", "--rm", "--pull=never", "--network=host", plain.image, "sh", "-ec", script)
    assert own.status != 0, own.out
    assert explained(own.out) == ["loopback-unreachable"], own.out
