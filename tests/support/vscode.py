"""Real VS Code: code-server in the project's image, shown in a headless Chromium. All of it on loopback."""

import contextlib
import json
import os
import re
import shutil
import socket
import tempfile
import uuid
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from envforge.spec.project import load_project
from support.cli import REPOSITORY, docker, write
from support.dap import line_of
from support.faults import SocketForwarder, wait_until

_SERVE = """cp -r /editor/share/code-server/extensions /shared/; rm /shared/extensions/extensions.json
exec /editor/bin/node /editor/share/code-server/out/node/entry.js --auth=none --socket=/shared/socket \
    --config=/shared/config.yaml --user-data-dir=/shared/data --extensions-dir=/shared/extensions \
    --disable-telemetry --disable-update-check --disable-workspace-trust --disable-proxy"""
_OWN_SETTINGS = {
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "chat.disableAIFeatures": True,
    "editor.minimap.enabled": False,
    "python.languageServer": "None",
    "python.experiments.enabled": False,
    "terminal.integrated.gpuAcceleration": "off",
    "remote.autoForwardPorts": False,
    "files.autoSave": "off",
    "debug.toolBarLocation": "commandCenter",
}
_MILLISECONDS = 180_000


@contextlib.contextmanager
def vscode(built, folder):
    """`folder` is a copy of the built project, since its launch.json gets changed."""
    # conda-forge has an older Python extension, in which the type `debugpy` is still called `python`.
    launches = folder / ".vscode/launch.json"
    write(launches, launches.read_text().replace('"type": "debugpy"', '"type": "python"'))
    container = re.sub(r"^\s*//.*", "", (folder / ".devcontainer/devcontainer.json").read_text(), flags=re.M)
    settings = json.loads(container)["customizations"]["vscode"]["settings"]
    with tempfile.TemporaryDirectory() as shared, socket.create_server(("127.0.0.1", 0)) as listener:
        write(Path(shared, "data/User/settings.json"), json.dumps(settings | _OWN_SETTINGS))
        name = f"test-vscode-{uuid.uuid4().hex}"
        mounts = {
            folder: "/workspace",
            f"{load_project(built.folder / 'envforge.yaml').instance}_envforge-cache": "/home/dev/.cache",
            (REPOSITORY / ".venv/editor").resolve(): "/editor:ro",
            shared: "/shared",
        }
        docker(
            *("run", "--detach", "--rm", "--pull=never", "--init", "--network=none", f"--name={name}"),
            *(f"--user={os.getuid()}:{os.getgid()}", "--cap-add=SYS_PTRACE", "--env=EXTENSIONS_GALLERY={}"),
            *(f"--volume={source}:{target}" for source, target in mounts.items()),
            *(built.image, "sh", "-ec", _SERVE),
        )
        forwarder = SocketForwarder(listener, Path(shared, "socket"))
        try:
            wait_until(Path(shared, "socket").exists)
            with _page(f"http://127.0.0.1:{listener.getsockname()[1]}/?folder=/workspace") as page:
                yield VSCode(page, folder)
        finally:
            forwarder.close()
            docker("rm", "--force", name)


@contextlib.contextmanager
def _page(address):
    with sync_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=[only_loopback, "--no-proxy-server"]
        )
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.goto(address)
        try:
            yield page
        except BaseException as error:
            picture = Path(tempfile.mkdtemp(prefix="envforge-vscode-"), "failure.png")
            page.screenshot(path=picture)
            print(f"VS Code's window at the {type(error).__name__} is in {picture}")
            raise


class VSCode:
    def __init__(self, page, folder):
        self.page, self._folder = page, folder
        self.shows(".explorer-folders-view", "envforge.yaml")

    def shows(self, selector, text):
        expect(self.page.locator(selector).filter(has_text=text).first).to_be_visible(timeout=_MILLISECONDS)

    def press(self, key):
        self.page.keyboard.press(key)

    def choose(self, typed, row):
        """Through the Quick Open box."""
        self.press("Control+P")
        self.page.locator(".quick-input-box input").fill(typed)
        self.shows(".quick-input-list .monaco-list-row.focused", row)
        self.press("Enter")

    def command(self, title):
        self.choose(f">{title}", title)

    def set_breakpoint(self, file, text):
        line = line_of(self._folder / file, text)
        self.choose(f"{file}:{line}", file)
        self.is_at(file, text)
        self.press("F9")
        self.shows(".codicon-debug-breakpoint", "")

    def make_room_for_variables(self):
        for view in ("Watch", "Breakpoints"):
            self.page.get_by_role("button", name=f"{view} Section").click()
        watch = self.page.get_by_role("button", name="Watch Section").bounding_box()
        self._drag(watch["x"] + 100, watch["y"], down=150)
        self._drag(watch["x"] + watch["width"], watch["y"], right=190)
        self.page.mouse.move(0, 0)

    def _drag(self, x, y, right=0, down=0):
        self.page.mouse.move(x, y)
        self.page.mouse.down()
        self.page.mouse.move(x + right, y + down)
        self.page.mouse.up()

    def is_at(self, file, text):
        self.shows(".tab.active", file)
        self.shows(".statusbar-item", f"Ln {line_of(self._folder / file, text)},")

    def has_stopped_at(self, file, text):
        self.is_at(file, text)
        self.shows(".debug-top-stack-frame-line", "")

    def has_ended(self):
        expect(self.page.locator(".statusbar.debugging")).to_have_count(0, timeout=_MILLISECONDS)
