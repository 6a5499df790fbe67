"""How the stages tell of their work without knowing who listens."""

from collections.abc import Iterator
from contextlib import contextmanager


class Progress:
    """Ignores everything; the command line has a subclass that prints."""

    def note(self, text: str) -> None:
        """Something that the user should know, though the work goes on."""

    def start(self, step: str) -> None:
        """A step began. Several may be under way at once."""

    def output(self, step: str, line: str) -> None:
        """A running step printed a line."""

    def count(self, step: str, done: int, total: int) -> None:
        """A running step has built so many of its targets."""

    def took(self, step: str, seconds: float) -> None:
        """Comes before `finish`, where the engine timed the step itself."""

    def finish(self, step: str, outcome: str) -> None:
        """A step ended; `outcome` is one word, such as done, cached or failed."""

    @contextmanager
    def step(self, step: str) -> Iterator[None]:
        self.start(step)
        outcome = "failed"
        try:
            yield
            outcome = "done"
        except KeyboardInterrupt:
            outcome = "interrupted"
            raise
        finally:
            self.finish(step, outcome)


SILENT = Progress()
