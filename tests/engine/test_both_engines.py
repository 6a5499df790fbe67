"""The same day's work with Docker, and with Podman on an account that has no root and no Docker."""

import json
import shutil
import signal
import subprocess
from functools import partial

import pytest
from support.checks import findings, skipping_all_but
from support.dap import editing
from support.editor import dev_containers_cli
from support.extensions import module_source
from support.faults import is_running, wait_until
from support.people import SPEC, do_the_main_job, suite_account
from support.registry import PASSWORD, USER, registry

slow = pytest.mark.slow
SMALL_SPEC = f"name: test-engines\npython: 3.11\n{skipping_all_but('tools', 'workspace')}"


@pytest.fixture(scope="module", params=[pytest.param("docker", marks=slow), "podman"])
def first_build(request, tmp_path_factory):
    """The person, and the progress that their first build printed."""
    if request.param == "podman":
        person = request.getfixturevalue("podman_user")
    else:
        person = suite_account(tmp_path_factory.mktemp("home"))
    yield person, do_the_main_job(person)
    person.envforge("stop").ok()


@pytest.fixture
def person(first_build):
    return first_build[0]


@pytest.fixture
def other(person, request):
    """Makes another project with the same lock, so that most layers are shared."""
    made = []

    def project(spec, name=request.node.originalname):
        made.append(person.in_folder(name))
        made[-1].start_project(spec)
        made[-1].write("envforge.lock", (person.project / "envforge.lock").read_text())
        return made[-1]

    yield project
    for one in made:
        one.envforge("stop")
        shutil.rmtree(one.project)


def test_the_main_job_shows_its_steps(first_build):
    assert "compile my-ops: " in first_build[1]


def test_one_container_stays_up(person):
    person.envforge("exec", "--", "touch", "/tmp/mark", "made-here").ok()
    assert person.envforge("shell", stdin="ls /tmp/mark; exit 7").fails(7).out == "/tmp/mark\n"
    assert (person.project / "made-here").stat().st_uid == person.uid
    (person.project / "made-here").unlink()
    person.envforge("stop").ok()
    assert person.envforge("exec", "--", "ls", "/tmp/mark").status == 2


def test_debug_stops_in_cpp(person):
    session = person.envforge("debug", "call.py", "--break", "op.cpp:5", stdin="print whole / half\n")
    assert "$1 = 2" in session.ok().out


def test_the_debug_adapter_steps_into_cpp(person):
    program = person.project / "call.py"
    with editing(*person.command(*person.program, "dap")) as editor:
        editor.start({"program": str(program)}, {program: ["print("]})
        assert editor.stop() == "print(my_ops.answer())"
        assert editor.go("stepIn").startswith("int half = ")
        assert editor.finish() == 0


@slow
def test_run_passes_text_and_status(person):
    words = ["a b", "$HOME", "'", "é", ""]
    script = "import json, sys; print(json.dumps([sys.stdin.read(), *sys.argv[1:]])); sys.exit(5)"
    result = person.envforge("run", "--", "python", "-c", script, *words, stdin="typed").fails(5)
    assert json.loads(result.out) == ["typed", *words]


@slow
def test_an_edit_reaches_the_image(other):
    person = other(SPEC + skipping_all_but())
    for half in (1, 2):
        person.write("csrc/op.cpp", module_source("_C", half=half))
        image = person.envforge("build", "--json", "--no-verify").ok().environment["image"]
        run = ("run", "--rm", "--pull=never", "--network=none", image)
        assert person.ask_engine(*run, "python", "call.py") == str(2 * half)


@slow
def test_a_failed_step_is_named_with_its_output(other):
    result = other(SMALL_SPEC + "post_install: [echo no $((6 * 7)) here; false]").envforge("build")
    result.fails(1, "the build failed at: post_install", "no 42 here")


@slow
def test_a_compile_error_is_shown_first(other):
    person = other(SPEC)
    person.write("csrc/op.cpp", module_source("_C").replace("half * 2", "halve * 2"))
    person.envforge("build").fails(1, "the build failed at: compile my-ops", "op.cpp:4:17: error:")


@slow
def test_an_interrupt_ends_the_build(other):
    person = other(SMALL_SPEC + "post_install: [sleep 54321]")
    with subprocess.Popen(
        person.command(*person.program, "build"),
        stderr=subprocess.DEVNULL,
        preexec_fn=partial(signal.signal, signal.SIGINT, signal.SIG_DFL),
    ) as process:
        wait_until(lambda: is_running("sleep\x0054321"), 120)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    wait_until(lambda: not is_running("sleep\x0054321"))
    if person.engine == "podman":
        assert "working-container" not in person.ask_engine("ps", "--all", "--external")


@slow
def test_container_settings_and_an_odd_folder_name(other):
    settings = """container:
  env: [GREETING=it's $5, FROM_HOST]
  mounts: ["./my data:/data:ro"]
  compose: {hostname: box, tmpfs: [/scratch]}
"""
    person = other(SMALL_SPEC + settings, name="my öp's, $new")
    person.write("my data/file", "mounted\n")
    person.envforge("build").ok()
    script = 'echo "$GREETING $FROM_HOST"; cat /data/file; stat -fc %T /scratch; hostname; ! touch /data/x'
    for command in ("run", "exec"):
        result = person.envforge(command, "--", "sh", "-ec", script, env={"FROM_HOST": "passed"})
        assert result.ok().out.splitlines() == ["it's $5 passed", "mounted", "tmpfs", "box"]


@slow
def test_the_dev_containers_cli_opens_the_verified_image(other):
    person = other(SMALL_SPEC)
    image = person.envforge("build", "--json").ok().environment["image"]
    options = [f"--workspace-folder={person.project}", f"--docker-path={person.engine}"]
    opened = dev_containers_cli("up", *options, person=person).ok()
    container = json.loads(opened.out.splitlines()[-1])["containerId"]
    assert image in person.ask_engine("inspect", "--format={{json .Config.Labels}}", container)
    dev_containers_cli("exec", *options, "touch", "made-here", "/tmp/mark", person=person).ok()
    assert (person.project / "made-here").stat().st_uid == person.uid
    person.envforge("exec", "--", "ls", "/tmp/mark").ok()
    assert person.envforge("build", "--json").ok().checks["tools"]["reused"]


@slow
def test_a_matrix_is_pushed(other):
    with registry(has_password=True) as hub:
        matrix = f"image: {hub.host}/ops\nmatrix: {{compiler: [gcc, system]}}\n"
        person = other(SMALL_SPEC + matrix)
        plain_http = f'[[registry]]\nlocation = "{hub.host}"\ninsecure = true\n'
        person.write(person.home / ".config/containers/registries.conf", plain_http)
        refused = person.envforge("build", "--push", "--json").fails(1)
        for variant in refused.variants.values():
            assert [check["id"] for check in variant["checks"] if check["status"] == "failed"] == ["push"]
        login = ("login", f"--username={USER}", "--password-stdin", hub.host)
        person.execute(person.engine, *login, stdin=PASSWORD).ok()
        pushed = person.envforge("build", "--push", "--json").ok().variants
        assert len(pushed) == 2
        for name in pushed:
            assert hub.digest("ops", name) in json.dumps(pushed[name])
        person.envforge("clean", "envforge.yaml", "--yes").ok()


@slow
def test_doctor_names_the_engine(person):
    found = findings(person.envforge("doctor", "--json").ok())
    assert found["engine"]["detail"].lower().startswith(person.engine)


@slow
def test_clean_removes_only_this_project(person, other):
    mine = other(SMALL_SPEC.replace("test-engines", "test-cleaned") + "env: {ONLY: here}")
    mine.envforge("build", "--no-verify").ok()
    mine.envforge("run", "--", "true").ok()
    listings = (("images",), ("volume", "ls"))
    assert all("cleaned" in mine.ask_engine(*listing) for listing in listings)
    mine.envforge("clean", "envforge.yaml", "--yes").ok()
    assert [listing for listing in listings if "cleaned" in mine.ask_engine(*listing)] == []
    person.envforge("run", "--", "true").ok()
