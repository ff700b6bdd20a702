"""Links lead somewhere, and the reference is whole and current."""

import re
import runpy
from itertools import pairwise

import pytest

import causaldask as cd
from causaldask.cli import COMMANDS, main
from tests.docs.pages import PAGES, ROOT, tokens

REFERENCE = (ROOT / "docs/reference.md").read_text(encoding="utf-8")


def links(page):
    spans = [span for block in tokens(page) for span in block.children or ()]
    targets = [span.attrs[key] for span in spans for key in ("href", "src") if key in span.attrs]
    return [target for target in targets if "://" not in target]


def anchors(page):
    titles = [text.content for mark, text in pairwise(tokens(page)) if mark.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = (ROOT / page).parent / path if path else ROOT / page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES)
def test_relative_links_resolve(page):
    assert [link for link in links(page) if not resolves(page, link)] == []


def test_the_readme_lists_every_page():
    assert {page for page in PAGES if page.startswith("docs/")} <= set(links("README.md"))


def test_the_option_tables_are_current():
    current = runpy.run_path(str(ROOT / "docs/write_reference.py"))["current_page"]()
    assert current == REFERENCE, "run make generated"


def test_the_reference_has_every_public_name():
    assert set(cd.__all__) == set(re.findall(r"\bcd\.(\w+)", REFERENCE))


@pytest.mark.parametrize("command", COMMANDS)
def test_the_reference_has_every_command_and_flag(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    flags = set(re.findall(r"^  (?:-o.*?, )?(--[\w-]+)", capsys.readouterr().out, re.MULTILINE))
    assert f"| `{command} " in REFERENCE
    assert flags and flags <= set(re.findall(r"--[\w-]+", REFERENCE))
