"""An editor on the host, which talks to `envforge dap`. It requires an answer to every request."""

import contextlib
import itertools
import json
import subprocess
import threading
from pathlib import Path

from envforge.runtime.dap.protocol import encode, read_message
from support.cli import ENVFORGE


def line_of(file, text):
    (number,) = (n for n, line in enumerate(Path(file).read_text().splitlines(), 1) if text in line)
    return number


@contextlib.contextmanager
def editing(*command):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command or [*ENVFORGE, "dap"], **pipes) as process:
        editor = Editor(process)
        try:
            yield editor
            if not process.stdin.closed and process.poll() is None:
                editor.ask("disconnect")
                assert process.wait(20) == 0, process.stderr.read()
                assert editor.unanswered() == []
        finally:
            with contextlib.suppress(OSError):
                process.stdin.close()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(20)
            process.kill()


class Editor:
    def __init__(self, process):
        self.process, self.messages, self.thread, self.frames = process, [], 1, []
        self._requests, self._numbers, self._taken = {}, itertools.count(1), set()
        self._changed, self._has_ended = threading.Condition(), False
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        while not self._has_ended:
            message = read_message(self.process.stdout)
            with self._changed:
                self.messages += [message] if message else []
                self._has_ended = message is None
                self._changed.notify_all()

    def take(self, matches, seconds=120):
        """The first message of that kind that was not taken before."""

        def first():
            return next((m for m in self.messages if m["seq"] not in self._taken and matches(m)), None)

        with self._changed:
            self._changed.wait_for(lambda: first() or self._has_ended, seconds)
            message = first()
        assert message, "\n".join(json.dumps(one)[:400] for one in self.messages[-25:])
        self._taken.add(message["seq"])
        return message

    def write(self, content):
        self.process.stdin.write(content)
        self.process.stdin.flush()

    def send(self, command, **arguments):
        number = next(self._numbers)
        self._requests[number] = command
        self.write(encode({"seq": number, "type": "request", "command": command, "arguments": arguments}))
        return number

    def answer_to(self, number):
        return self.take(lambda message: message.get("request_seq") == number)

    def ask(self, command, **arguments):
        answer = self.answer_to(self.send(command, **arguments))
        assert answer["success"], f"{answer}\n{self.output}"
        return answer["body"]

    def refusal(self, command, **arguments):
        answer = self.answer_to(self.send(command, **arguments))
        assert not answer["success"], answer
        return answer["message"]

    def unanswered(self):
        with self._changed:
            self._changed.wait_for(lambda: self._has_ended, 5)
        answered = {message.get("request_seq") for message in self.messages}
        return [command for number, command in self._requests.items() if number not in answered]

    def events(self, name):
        return [message["body"] for message in self.messages if message.get("event") == name]

    @property
    def output(self):
        return "".join(body["output"] for body in self.events("output"))

    def wait_for_output(self, text):
        self.take(lambda message: message.get("event") == "output" and text in self.output)

    def next_event(self, *names):
        message = self.take(lambda message: message.get("event") in (*names, "terminated"))
        assert message["event"] in names, f"the session ended:\n{self.output}"
        return message["body"]

    def set_breakpoints(self, file, *places):
        """Each place is a text of its line, or that and the breakpoint's options."""
        wanted = [(place, {}) if isinstance(place, str) else place for place in places]
        lines = [{"line": line_of(file, text), **options} for text, options in wanted]
        return self.ask("setBreakpoints", source={"path": str(Path(file).absolute())}, breakpoints=lines)

    def configure(self, launch, breakpoints=None, filters=(), request="launch", has_terminal=False):
        """Returns the number of the request that starts the program."""
        self.ask("initialize", adapterID="test", supportsRunInTerminalRequest=has_terminal)
        number = self.send(request, **launch)
        self.next_event("initialized")
        for file, places in (breakpoints or {}).items():
            self.set_breakpoints(file, *places)
        self.ask("setExceptionBreakpoints", filters=list(filters))
        self.ask("configurationDone")
        self.ask("threads")
        return number

    def start(self, *arguments, **options):
        answer = self.answer_to(self.configure(*arguments, **options))
        assert answer["success"], f"{answer}\n{self.output}"

    def stop(self):
        """Waits for the next stop, and returns the text of its line."""
        self.reason = self.next_event("stopped")
        self.thread = self.reason["threadId"]
        assert self.thread in [thread["id"] for thread in self.ask("threads")["threads"]]
        self.frames = self.ask("stackTrace", threadId=self.thread)["stackFrames"]
        return self.text_at(self.frames[0])

    def text_at(self, frame):
        if not (source := frame.get("source")):
            return frame["name"]
        if reference := source.get("sourceReference"):
            content = self.ask("source", source=source, sourceReference=reference)["content"]
        else:
            content = Path(source["path"]).read_text()
        return content.splitlines()[frame["line"] - 1].strip()

    def go(self, how):
        self.ask(how, threadId=self.thread)
        return self.stop()

    def finish(self):
        """Returns the program's exit status."""
        self.ask("continue", threadId=self.thread)
        return self.exit_status()

    def exit_status(self):
        status = self.next_event("exited", "stopped")
        assert "exitCode" in status, self.ask("stackTrace", threadId=status["threadId"])
        self.next_event("terminated")
        return status["exitCode"]

    @property
    def own_frames(self):
        return [frame["name"] for frame in self.frames if "presentationHint" not in frame]

    def frame(self, name=None):
        return next(frame for frame in self.frames if name is None or name in frame["name"])["id"]

    def evaluate(self, expression, frame=None, context="hover"):
        return self.ask("evaluate", expression=expression, frameId=self.frame(frame), context=context)

    def value(self, *arguments, **options):
        return self.evaluate(*arguments, **options)["result"]

    def children(self, parent, **page):
        found = self.ask("variables", variablesReference=parent["variablesReference"], **page)["variables"]
        return {variable["name"]: variable["value"] for variable in found}

    def locals(self, frame=None):
        return self.children(self.ask("scopes", frameId=self.frame(frame))["scopes"][0])
