"""`cfmeta datasets`."""

import json
from pathlib import Path

import click

from cfmeta.datasets import catalogue, cunha
from cfmeta.errors import InputError
from cfmeta.registry import unknown_name

_folder_flag = click.option(
    "--folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where datasets are kept. By default $CFMETA_DATA, else your user data folder.",
)


@click.group("datasets")
def command() -> None:
    """List or download public datasets."""


@command.command("list")
@_folder_flag
@click.option("--json", "as_json", is_flag=True, help="Print every field, as JSON.")
def list_datasets(folder: Path | None, as_json: bool) -> None:
    """Show the catalogue."""
    entries = [catalogue.entry(name) for name in catalogue.names()]
    is_here = {
        each.name: catalogue.local_files(each.name, folder).data.is_file() for each in entries
    }
    if as_json:
        records = [
            each.model_dump()
            | {"options": each.options.model_dump(exclude_unset=True)}
            | {"downloaded": is_here[each.name]}
            for each in entries
        ]
        click.echo(json.dumps(records, indent=2))
        return
    rows = [("Name", "Family", "Notes", "Licence")]
    for each in entries:
        notes = {
            "downloaded": is_here[each.name],
            "thesis": each.thesis,
            "social": each.social,
            "sign-up": each.instructions,
            "unchecked": not each.checked,
            "no checksum": not (each.checksum or each.instructions),
        }
        shown = ", ".join(note for note, applies in notes.items() if applies)
        rows.append((each.name, each.family, shown, each.licence))
    rows.append((cunha.NAME, "", "results and metafeatures", cunha.listing().licence))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())


@command.command("download")
@click.argument("names", nargs=-1, required=True)
@_folder_flag
def download(names: tuple[str, ...], folder: Path | None) -> None:
    """Download datasets, and print the paths of their files."""
    known = [*catalogue.names(), cunha.NAME]
    for name in names:
        if name not in known:
            raise unknown_name("catalogue dataset", name, known)
    problems = []
    for name in dict.fromkeys(names):
        try:
            _download(name, folder)
        except InputError as error:
            problems.append(str(error))
    if problems:
        raise InputError("; ".join(problems))


def _download(name: str, folder: Path | None) -> None:
    listed = cunha.listing() if name == cunha.NAME else catalogue.entry(name)
    click.echo(f"{name}: {listed.credit}. Licence: {listed.licence}.", err=True)
    if isinstance(listed, cunha.Listing):
        paths = cunha.fetch(folder)
    else:
        files = catalogue.fetch(name, folder)
        paths = [path for path in (files.data, files.social) if path]
        if options := listed.options.model_dump(exclude_unset=True):
            click.echo(f"{name}: read it with the options {json.dumps(options)}.", err=True)
    for path in paths:
        click.echo(path)
