"""The manual's links, configs and commands must be real."""

import re
import shlex
from pathlib import Path

import click
import pytest

from cfmeta.cli import cli
from cfmeta.stages.config import load_config
from cfmeta.stages.yaml_file import Document
from tests.commands import write_ratings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


@pytest.mark.parametrize("path", sorted((ROOT / "configs").glob("*.yaml")), ids=lambda p: p.name)
def test_shipped_configs_load(path):
    assert load_config(path).sections


def test_documented_configs_load(tmp_path):
    # The plug-in's config runs in the tests of plug-ins.
    texts = [text for page in PAGES if page.stem != "extending" for text in blocks(page, "yaml")]
    texts = [text for text in texts if not text.startswith("example:")]  # A catalogue entry.
    assert len(texts) > 3
    for text in texts:
        has_data = {"datasets", "imports"} & set(Document.parse(text, "").value)
        (tmp_path / "study.yaml").write_text(text + ("" if has_data else "datasets: [a.csv]\n"))
        load_config(tmp_path / "study.yaml")


def test_documented_commands_have_only_real_flags():
    lines = [line for page in PAGES for text in blocks(page, "sh") for line in text.splitlines()]
    calls = [shlex.split(line, comments=True) for line in lines if line.startswith("cfmeta ")]
    assert len(calls) > 5
    for _, name, *arguments in calls:
        context = click.Context(cli)
        command = cli.get_command(context, name)
        if isinstance(command, click.Group):
            command = command.get_command(context, arguments.pop(0))
        command.make_parser(context).parse_args(arguments)


@pytest.mark.parametrize(
    ("page", "file"), [("architecture", "data/shop.csv"), ("recommend", "ratings.csv")]
)
def test_documented_python_runs(page, file, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    write_ratings(tmp_path / file)
    exec(blocks(ROOT / "docs" / f"{page}.md", "python")[0], {})
    assert "{" in capsys.readouterr().out
