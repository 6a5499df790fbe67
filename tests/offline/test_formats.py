"""The readers that the planner and the importer share."""

import pytest
from support.cli import write
from support.importing import imported, mentions

from envforge.common.git import submodule_paths
from envforge.formats.build_labels import find_compute_platform, split_build_label
from envforge.formats.locations import classify
from envforge.formats.variables import Variable, tokenize, untokenize


@pytest.mark.parametrize("archive", ["pkg-1.0.tar.gz", "pkg-1.0.zip", "pkg-1.0.tar.bz2"])
def test_neither_plan_nor_import_takes_an_archive_for_a_package_name(cli, workspace, archive):
    result = imported({"requirements.txt": f"numpy\n{archive}\n"})
    assert result.spec["packages"] == {"pip": ["numpy"]}
    assert mentions(result.left_out, f"{archive}` is not a folder in the workspace")
    write("envforge.yaml", "packages: {files: [requirements.txt]}")
    cli("plan").fails(2, f"requirements.txt:2:1: `{archive}` is not a folder in the workspace")
    write("envforge.yaml", f"extensions: [{archive}]")
    cli("plan").fails(2, f"`{archive}` is not a folder in the workspace")


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("zope.interface>=5", "package"),
        (".[dev]", "folder"),
        ("libs/ops", "folder"),
        ("dist/ops-1.0-py3-none-any.whl", "archive"),
        ("libs\\ops", "host_path"),
        ("file:///home/me/ops", "host_path"),
        ("ops[a] @ https://example.com/ops.zip", "url"),
    ],
)
def test_a_requirement_is_classified(text, kind):
    assert classify(text) == kind


def test_only_a_bare_name_after_one_dollar_is_a_variable():
    tokens = tokenize("$A/$$B/${C}/$1")
    assert tokens == (Variable("A"), "/$B/${C}/$1")
    assert tokenize(untokenize(tokens)) == tokens


def test_a_build_label_names_its_compute_platform():
    assert split_build_label("2.4.1+cu121") == ("2.4.1", "12.1")
    assert split_build_label("2.5.2.post117") == ("2.5.2", "11.7")
    assert split_build_label("2.4.1+cpu") == ("2.4.1", "cpu")
    assert split_build_label("2.4.1.post1") is None
    assert find_compute_platform("/usr/local/cuda-11.8/bin") == "11.8"


def test_submodules_are_listed_beside_a_dangling_git_file(workspace):
    write("src/.git", "gitdir: ../missing\n")
    write("src/.gitmodules", '[submodule "a"]\n\tpath = "third party/a" ; a comment\n\turl = ../a\n')
    assert submodule_paths(workspace / "src") == ["third party/a"]
