"""`cfmeta inspect`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from cfmeta.cli.reader_flags import reader_flags
from cfmeta.cli.terminal import printable
from cfmeta.datasets.options import ReadOptions

_FEEDBACK = {
    "explicit": "explicit ratings",
    "implicit": "implicit: no ratings that differ, so the rating task is skipped",
    "counts": "counts",
    "log": "a log of events: repeated pairs add up",
}


@click.command("inspect")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--test", type=click.Path(path_type=Path), help="A file of test rows.")
@click.option("--social", type=click.Path(path_type=Path), help="A file of links between users.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@reader_flags
def command(
    file: Path, test: Path | None, social: Path | None, as_json: bool, options: ReadOptions
) -> None:
    """Show how a file is read.

    FILE may also be a folder, a quoted glob, or - for standard input.
    Give a column by its name, or by its position counted from 1.
    """
    from cfmeta.datasets.reading import read_with_report

    report = read_with_report(file, options, test=test, social=social, sort=False).report()
    if as_json:
        click.echo(json.dumps(report, indent=2))
        return
    for label, text in _lines(report):
        click.echo(printable(f"{label:<15}{text}"))


def _lines(report: dict[str, Any]) -> Iterator[tuple[str, str]]:
    details = (
        f"{key} {value!r}" if key in ("separator", "sheet", "table") else f"{key} {value}"
        for key, value in report["file"].items()
    )
    yield "File", ", ".join(details)
    for role, name in report["columns"].items():
        yield f"{role.capitalize()} column", name
    for label, key in (("Filtered by", "filter_columns"), ("Not used", "unused_columns")):
        if report[key]:
            yield label, ", ".join(report[key])
    yield "Feedback", _FEEDBACK[report["feedback"]]
    yield "Rows", f"{report['rows']:,}"
    yield from _drops(report["dropped"], "rows")
    if report["merged"]:
        yield "Merged", f"rows that repeat a pair: {report['merged']:,}"
    for count in ("interactions", "users", "items"):
        yield count.capitalize(), f"{report[count]:,}"
    yield "Density", f"{100 * report['density']:.3g}%"
    if report["scale"]:
        yield "Scale", "{:g} to {:g}".format(*report["scale"])
    if report["rating_problem"]:
        yield "Rating task", f"needs an option: {report['rating_problem']}"
    if report["time_problem"]:
        yield "Times", f"not read: {report['time_problem']}"
    else:
        yield "Times", " to ".join(report["times"] or ["none"])
    if test := report.get("test"):
        yield (
            "Test rows",
            f"{test['rows']:,}, of which {test['also_in_training']:,} repeat a training pair",
        )
        yield "Only in test", f"{test['new_users']:,} users, {test['new_items']:,} items"
        yield from _drops(test["dropped"], "test rows")
    if social := report.get("social"):
        yield "Links", f"{social['links']:,}"
        yield from _drops(social["dropped"], "links")


def _drops(dropped: dict[str, int], what: str) -> Iterator[tuple[str, str]]:
    return (("Dropped", f"{what} {reason}: {count:,}") for reason, count in dropped.items())
