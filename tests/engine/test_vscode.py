"""The examples in real VS Code, with the rendered launch.json and tasks.json, and with no C++ extension."""

import os
import shutil

import pytest
from support.cli import write
from support.vscode import vscode

VARIABLES, STACK = ".debug-variables .monaco-list-row", ".debug-call-stack .monaco-list-row"


def test_f5_in_the_torch_example_steps_into_the_op_and_back(torch, tmp_path):
    folder = shutil.copytree(torch.folder, tmp_path / "torch")
    write(folder / "mistake.cpp", "int main() {\n  return undeclared;\n}\n")
    with vscode(torch, folder) as editor:
        editor.set_breakpoint("test.py", "result = torch.ops")
        editor.press("F5")
        editor.has_stopped_at("test.py", "result = torch.ops")
        editor.press("F11")
        editor.has_stopped_at("test.cpp", "TORCH_CHECK")
        editor.shows(VARIABLES, "[4, 5, 6] Tensor(shape=[3], dtype=int64, device=cpu)")
        editor.shows(STACK, "test.py")
        editor.page.locator(VARIABLES).filter(has_text="[1, 2, 3]").locator(".monaco-tl-twistie").click()
        editor.shows(VARIABLES, "NaNs")
        editor.press("Control+J")  # the terminal makes way for the picture
        editor.make_room_for_variables()
        editor.shows(VARIABLES, "[2] =")
        editor.page.screenshot(
            animations="disabled", path=os.environ.get("SCREENSHOT", tmp_path / "debugger.png")
        )
        editor.press("Control+J")
        editor.press("Shift+F11")
        editor.has_stopped_at("test.py", "assert result")

        editor.command("Debug: Restart")
        editor.has_stopped_at("test.py", "result = torch.ops")
        editor.press("F5")
        editor.shows(".xterm-rows", "tensor([5, 7, 9])")
        editor.has_ended()

        editor.choose("mistake.cpp", "mistake.cpp")
        editor.shows(".tab.active", "mistake.cpp")
        editor.choose("task envforge: before gdb on the current C++", "gdb on the current C++ file")
        editor.shows(".xterm-rows", "Terminal will be reused")
        editor.command("View: Focus Problems")
        editor.shows(".markers-panel .monaco-list-row", "undeclared")
        editor.shows(".markers-panel .monaco-list-row", "Ln 2, Col 10")


@pytest.mark.slow
def test_f5_in_the_paddle_example_steps_into_the_op_and_back(paddle, tmp_path):
    with vscode(paddle, shutil.copytree(paddle.folder, tmp_path / "paddle")) as editor:
        editor.set_breakpoint("relu.cc", "return {out};")
        editor.set_breakpoint("test.py", "result = ops.")
        editor.press("F5")
        editor.has_stopped_at("test.py", "result = ops.")
        editor.press("F11")
        editor.has_stopped_at("relu.cc", "auto out = ")
        editor.shows(VARIABLES, "[-1, 0.5, 2] Tensor(shape=[3], dtype=float32, device=cpu)")
        editor.press("F5")
        editor.has_stopped_at("relu.cc", "return {out};")
        editor.press("Shift+F11")
        editor.has_stopped_at("test.py", "assert result")
        editor.press("F5")
        editor.has_ended()
