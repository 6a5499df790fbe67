"""What a setup.py does where it finds no GPU or no toolkit. Nothing of it is run."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from envforge.formats.setup_py import parse_python

_SEES_A_GPU = re.compile(r"(\w+\.)*cuda\.(is_available\(\)|device_count\(\)( > 0)?)")
_HAS_A_TOOLKIT = re.compile(r"(\w+\.)*CUDA_HOME( is not None| != None)?")
_HAS_NO_TOOLKIT = re.compile(r"(\w+\.)*CUDA_HOME (is|==) None")
_IS_FORCED = re.compile(r"[\w.]+[(\[]'FORCE_CUDA'.*[)\]]( == '1')?")
_ENDS = re.compile(r"raise\b|(sys\.)?exit\(")


def refuses_the_cpu(text: str) -> bool:
    return any(_Build.of(text, has_toolkit=False).refusals())


def line_that_wants_a_gpu(text: str) -> int | None:
    """Where it fails, or leaves its kernels out, even with a toolkit and FORCE_CUDA."""
    build = _Build.of(text, has_toolkit=True)
    return next(build.refusals(), None) or next(build.omissions(), None)


@dataclass(frozen=True)
class _Build:
    """A run on a machine with no GPU."""

    tree: ast.Module
    has_toolkit: bool

    @classmethod
    def of(cls, text: str, *, has_toolkit: bool) -> "_Build":
        try:
            return cls(parse_python(text), has_toolkit)
        except (SyntaxError, ValueError, RecursionError):
            return cls(ast.parse(""), has_toolkit)

    def refusals(self) -> Iterator[int]:
        for node in self._reached(self.tree.body):
            fails = isinstance(node, ast.Assert) and self._holds(node.test) is False
            branch = self._branch(node) if isinstance(node, ast.If) else []
            if fails or any(_ENDS.match(ast.unparse(statement)) for statement in branch):
                yield node.lineno

    def omissions(self) -> Iterator[int]:
        for node in self._reached(self.tree.body):
            if isinstance(node, ast.If) and (branch := self._holds(node.test)) is not None:
                taken, passed = (node.body, node.orelse) if branch else (node.orelse, node.body)
                if _has_kernels(passed) and not _has_kernels(taken):
                    yield node.lineno

    def _reached(self, statements: list[ast.stmt]) -> Iterator[ast.stmt]:
        for node in statements:
            yield node
            if isinstance(node, ast.FunctionDef):
                yield from self._reached(node.body)
            elif isinstance(node, ast.If):
                yield from self._reached(self._branch(node))

    def _branch(self, node: ast.If) -> list[ast.stmt]:
        """Nothing where only running it would tell."""
        return {True: node.body, False: node.orelse, None: []}[self._holds(node.test)]

    def _holds(self, test: ast.expr, *, follows_names: bool = True) -> bool | None:
        if isinstance(test, ast.BoolOp):
            decisive = isinstance(test.op, ast.Or)
            verdicts = [self._holds(value, follows_names=follows_names) for value in test.values]
            if decisive in verdicts:
                return decisive
            return None if None in verdicts else not decisive
        if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            verdict = self._holds(test.operand, follows_names=follows_names)
            return None if verdict is None else not verdict
        text = ast.unparse(test)
        if text == "__name__ == '__main__'":
            return True
        if _SEES_A_GPU.fullmatch(text):
            return False
        if _HAS_A_TOOLKIT.fullmatch(text) or _IS_FORCED.fullmatch(text):
            return self.has_toolkit
        if _HAS_NO_TOOLKIT.fullmatch(text):
            return not self.has_toolkit
        values = self._values_of(text) if follows_names else []
        return self._holds(values[0], follows_names=False) if len(values) == 1 else None

    def _values_of(self, name: str) -> list[ast.expr]:
        assignments = (node for node in ast.walk(self.tree) if isinstance(node, ast.Assign))
        return [node.value for node in assignments if getattr(node.targets[0], "id", None) == name]


def _has_kernels(statements: list[ast.stmt]) -> bool:
    return any("CUDAExtension" in ast.unparse(statement) for statement in statements)
