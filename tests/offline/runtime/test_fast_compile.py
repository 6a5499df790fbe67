"""Which commands and sources may use the precompiled header, and which links may use mold."""

import json
import sys
from pathlib import Path

import pytest
from support.cli import write

if sys.version_info < (3, 11):
    pytest.skip("the package runs on the tools' Python, and has possessive patterns", allow_module_level=True)

from envforge.runtime.fast_compile.compile_commands import record
from envforge.runtime.fast_compile.compiler_command import parse_command
from envforge.runtime.fast_compile.first_include import (
    FirstInclude,
    NotPrecompilable,
    first_include,
    uses_framework,
)
from envforge.runtime.fast_compile.header import is_compatible
from envforge.runtime.fast_compile.mold import is_plain

TORCH = "#include <torch/extension.h>\n"


def test_a_command_is_split_into_what_the_header_depends_on_and_the_rest():
    words = (
        "-MMD -MF op.d -DTORCH_EXTENSION_NAME=op -DA=1 -isystem /opt/env/include -I inc -O2 -c op.cpp -o op.o"
    )
    command = parse_command(words.split())
    assert command.flags == ("-DA=1", "-isystem/opt/env/include", "-O2")
    assert command.own_folders == (Path("inc"),)
    assert command.own_macros == ("TORCH_EXTENSION_NAME",)
    assert (command.source, command.dependency_file) == (Path("op.cpp"), Path("op.d"))


@pytest.mark.parametrize("words", ["-include a.h", "-Werror", "@flags", "b.cpp", "-MD", "-fplugin=a.so"])
def test_a_command_that_is_not_wholly_understood_is_left_alone(words):
    assert parse_command(["-c", "a.cpp"])
    with pytest.raises(NotPrecompilable, match="the command"):
        parse_command(["-c", "a.cpp", *words.split()])


@pytest.mark.parametrize(
    ("text", "prelude"),
    [
        (f"\ufeff// Licence\n/* more */\n#include <vector>\n{TORCH}", ()),
        ('#include "torch/extension.h"\n', ()),
        (f"#include <Python.h>\n#include <vector>\n{TORCH}", ("#include <Python.h>", "#include <vector>")),
        (f"#define NDEBUG // quick\n#define A 1\n{TORCH}", ("#define NDEBUG", "#define A 1")),
    ],
)
def test_system_headers_and_plain_macros_are_precompiled_with_the_header(tmp_path, text, prelude):
    assert first_include(write(tmp_path / "op.cpp", text), []) == FirstInclude(
        "torch/extension.h", (), prelude
    )


@pytest.mark.parametrize("line", ["// joined \\", "int a;", "#define A(x) x", "#define A 1 + 2", "#if A"])
def test_any_other_line_before_the_header_is_named(tmp_path, line):
    source = write(tmp_path / "op.cpp", f"{line}\n{TORCH}")
    with pytest.raises(NotPrecompilable) as reason:
        first_include(source, [])
    assert str(reason.value) == f"`{line}` in op.cpp comes before the framework's header"
    assert uses_framework(source, [])
    assert not uses_framework(write(source, '#include "op.cpp"\n#include <vector>\n'), [])


def test_each_source_of_the_workspace_has_its_last_command_in_the_database(tmp_path, monkeypatch):
    monkeypatch.setenv("WORKSPACE", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    database = tmp_path / "cache/compile_commands.json"
    for words in ("g++ -O1 -c a.cpp", "g++ -c b.cpp", "g++ -O2 -E a.cpp", "g++ -c /elsewhere/c.cpp"):
        record(words.split(), database)
    entries = json.loads(database.read_bytes())
    assert [" ".join(entry["arguments"]) for entry in entries] == ["g++ -O2 -c a.cpp", "g++ -c b.cpp"]


def test_the_projects_own_first_header_is_followed(tmp_path):
    write(tmp_path / "include/op.h", f"#ifndef OP_H\n#define OP_H\n{TORCH}#endif\n")
    source = write(tmp_path / "op.cpp", '#include "op.h"\n')
    assert first_include(source, [tmp_path / "include"]) == FirstInclude("torch/extension.h", ("OP_H",))


def test_a_project_that_hides_a_header_or_shares_a_macro_gets_no_precompiled_header(tmp_path):
    record = {"included": ["vector"], "macros": ["ATEN_H"]}
    assert is_compatible(record, [tmp_path], ["OP_H"])
    assert not is_compatible(record, [tmp_path], ["ATEN_H"])
    write(tmp_path / "vector", "")
    assert not is_compatible(record, [tmp_path], ["OP_H"])


@pytest.mark.parametrize(
    ("words", "may_use_mold"),
    [("-lshared -lm", True), ("-lstatic", False), ("libstatic.a", False), ("-Wl,--version-script=a", False)],
)
def test_mold_links_only_what_every_linker_treats_alike(tmp_path, words, may_use_mold):
    write(tmp_path / "libshared.so", "")
    write(tmp_path / "libstatic.a", "")
    assert is_plain(["-shared", "a.o", f"-L{tmp_path}", *words.split(), "-o", "a.so"]) == may_use_mold
