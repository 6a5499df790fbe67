"""Follows docs/tutorial.md: saves its files, runs its commands, and presses its keys in the debug adapter."""

import re
import shlex
from pathlib import Path

import pytest
from support.cli import REPOSITORY, envforge, write
from support.dap import editing
from support.dev_container import stopping_afterwards

pytestmark = pytest.mark.slow
PAGE = (REPOSITORY / "docs/tutorial.md").read_text()
PARTS = dict(zip(("torch", "paddle"), PAGE.split("\n## What differs for Paddle\n"), strict=True))
# A block that is a file, or a change to a file, comes after a sentence that ends in the file's name.
BLOCK = re.compile(r"(?:`([\w.]+)`:\n\n)?^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
KEY_ROW = re.compile(r"^\| (\S*F\d+) \| [^|]+ \| `(.+)` \|$", re.MULTILINE)
REQUESTS = {"F10": "next", "F11": "stepIn", "Shift+F11": "stepOut"}
PROMPT = "(gdb) "


def apply_diff(file, diff):
    old, new = ("".join(re.findall(rf"^[{sign}](.*\n)", diff, re.MULTILINE)) for sign in "-+")
    text = Path(file).read_text()
    assert text.count(old) == 1
    write(file, text.replace(old, new))


def require_lines(shown, output):
    """The lines must come in this order. `...` stands for any text, and spacing does not count."""
    remaining = (" ".join(line.replace(PROMPT, "").split()) for line in output.splitlines())
    for line in shown:
        pattern = ".*".join(re.escape(" ".join(words.split())) for words in line.split("..."))
        if line != "...":
            assert any(re.fullmatch(pattern, printed) for printed in remaining), f"{line}\n\n{output}"


def run_commands(block):
    for transcript in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
        command, *lines = transcript.splitlines()
        program, *arguments = shlex.split(command)
        assert program == "envforge"
        typed = "".join(f"{line.removeprefix(PROMPT)}\n" for line in lines if line.startswith(PROMPT))
        result = envforge(*arguments, stdin=typed).ok()
        require_lines([line for line in lines if not line.startswith(PROMPT)], result.out)


def press_keys(rows, variable):
    (start, first_line), *steps = rows
    assert start == "F5"
    assert "F11" in dict(steps)
    assert Path("main.py").read_text().splitlines()[5] == first_line, "the page says to break at line 6"
    with editing() as editor:
        editor.start({"entry": "Debug my op"}, {"main.py": [first_line]})
        assert editor.stop() == first_line
        for key, line in steps:
            assert editor.go(REQUESTS[key]) == line
            if key == "F11":
                assert editor.own_frames == ["scale", "<module>"]
                assert f"x = {editor.locals()['x']}\n" == variable
        assert editor.finish() == 0


@pytest.mark.parametrize("framework", PARTS)
def test_the_tutorial_works_as_written(framework, tmp_path, monkeypatch):
    folder = tmp_path / f"test-tutorial-{framework}"  # the image is named after the folder
    folder.mkdir()
    monkeypatch.chdir(folder)
    (variable,) = (body for _, language, body in BLOCK.findall(PAGE) if language == "text")
    before_keys, after_keys = PARTS[framework].split("\n| Key |")

    def follow(text):
        for file, language, body in BLOCK.findall(text):
            if language == "console":
                run_commands(body)
            elif language == "diff":
                apply_diff(file, body)
            elif language not in ("sh", "text"):  # `sh` installs envforge and makes the folder
                assert file, f"the page does not say where to save this:\n{body}"
                write(file, body)

    with stopping_afterwards(folder):
        follow(before_keys)
        press_keys(KEY_ROW.findall(after_keys), variable)
        follow(after_keys)
