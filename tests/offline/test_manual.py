"""The manual's links resolve, the two READMEs agree, and the reference has an example of each spec key."""

import json
import re
from collections import Counter
from urllib.parse import unquote

import pytest
import yaml
from support.cli import REPOSITORY

from envforge.spec.model import SCHEMA_FILE

PAGES = sorted([*REPOSITORY.glob("README*.md"), *REPOSITORY.glob("docs/**/*.md")])
CODE_BLOCK = re.compile(r"^ *```.*?^ *```", re.MULTILINE | re.DOTALL)
FIGURE = re.compile(r"\| ([\d.]+) \|$", re.MULTILINE)


def prose_of(page):
    return CODE_BLOCK.sub("", page.read_text())


def anchors_in(page):
    """As GitHub makes them: a repeated heading gets -1, -2 and so on."""
    headings = re.findall(r"^#+ (.+)$", prose_of(page), re.MULTILINE)
    counts = Counter(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)
    return {*counts, *(f"{name}-{repeat}" for name, count in counts.items() for repeat in range(1, count))}


def relative_links_in(page):
    without_code = re.sub(r"`[^`]*`", "", prose_of(page))
    return [link for link in re.findall(r"\]\(([^)\s]+)", without_code) if not re.match(r"\w+:", link)]


def resolves(link, page):
    path, _, anchor = unquote(link).partition("#")
    target = page.parent / path if path else page
    if anchor and target.suffix == ".md":
        return target.is_file() and anchor in anchors_in(target)
    return target.exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(REPOSITORY)))
def test_every_relative_link_and_anchor_resolves(page):
    assert [link for link in relative_links_in(page) if not resolves(link, page)] == []


def test_the_chinese_readme_has_the_same_code_blocks_and_figures():
    english, chinese = ((REPOSITORY / name).read_text() for name in ("README.md", "README.zh-CN.md"))
    for pattern in (CODE_BLOCK, FIGURE):
        assert pattern.findall(chinese) == pattern.findall(english) != []


def test_the_two_readmes_link_to_each_other_and_to_every_page():
    pages = {page.relative_to(REPOSITORY).as_posix() for page in PAGES}
    for name in ("README.md", "README.zh-CN.md"):
        assert pages - set(relative_links_in(REPOSITORY / name)) == {name}


@pytest.mark.parametrize("key", json.loads(SCHEMA_FILE.read_text())["properties"])
def test_every_key_of_the_spec_has_a_heading_and_an_example(key):
    sections = (REPOSITORY / "docs/reference/spec.md").read_text().split("\n## ")[1:]
    by_heading = {section.partition("\n")[0].strip("`").lower(): section for section in sections}
    assert key in by_heading
    examples = re.findall(r"```yaml\n(.*?)```", by_heading[key], re.DOTALL)
    assert any(key in yaml.safe_load(example) for example in examples)
