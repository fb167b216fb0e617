"""The manual's links, file names and shipped configs must be real."""

import re

import pytest

from cfmeta.stages.config.top_level import load_config
from tests.manual.pages import PAGES, ROOT, sections


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in sections(target), f"{file}#{anchor}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_named_source_files_exist(page):
    paths = re.findall(r"`(\w+/[\w/-]+\.(?:py|yaml))`", page.read_text("utf-8"))
    folders = ROOT, ROOT / "cfmeta"
    assert [path for path in paths if not any((home / path).exists() for home in folders)] == []


def test_the_pages_that_other_files_name_exist():
    files = [ROOT / "Makefile", *ROOT.glob("*/README.md"), *ROOT.glob("configs/*.yaml")]
    files += [*ROOT.glob("cfmeta/**/*.py"), *ROOT.glob("cfmeta/**/*.yaml")]
    named = {name for f in files for name in re.findall(r"docs/[\w-]+\.md", f.read_text("utf-8"))}
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


@pytest.mark.parametrize("path", sorted((ROOT / "configs").glob("*.yaml")), ids=lambda p: p.name)
def test_shipped_configs_load(path):
    assert load_config(path).sections
