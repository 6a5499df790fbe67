"""`python /opt/envforge/runtime MODULE`, and the rule that the package stands alone."""

import json
import sys

from support.cli import execute, write

from envforge.render.runtime_files import RUNTIME


def test_a_module_of_the_user_may_have_the_name_of_one_of_ours(tmp_path):
    names = ["checks", "cuda", "debug", "probe", "tools"]
    for name in names:
        write(tmp_path / f"{name}.py", f"print('mine: {name}')")
    installed = write(tmp_path / "installed.json", json.dumps({"modules": names, "libraries": ["a.so"]}))
    expected = {"installed": str(installed), "framework": None, "modules": [], "has_symbols": False}
    command = (sys.executable, "-BS", RUNTIME, "checks.user_extension", json.dumps(expected))
    printed = execute(*command, env={"PYTHONPATH": str(tmp_path)}).ok().out
    assert printed.splitlines()[: len(names)] == [f"mine: {name}" for name in names]


def test_no_module_imports_the_package_by_the_name_that_it_has_on_the_host():
    sources = {path: path.read_text() for path in RUNTIME.rglob("*.py")}
    assert len(sources) > 50
    assert [path for path, text in sources.items() if "from envforge." in text] == []
