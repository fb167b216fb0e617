"""`cfmeta init`."""

import contextlib
import os
import shlex
from importlib import resources
from pathlib import Path

import click

from cfmeta.errors import InputError


@click.command("init")
@click.argument("files", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    default="cfmeta.yaml",
    show_default=True,
    help="Where to write the config.",
)
def command(files: tuple[Path, ...], output: Path) -> None:
    """Write a starter config for FILES, or else for whatever is in the folder `data`."""
    import yaml

    folder = output.absolute().parent
    paths = [os.path.relpath(file.absolute(), folder) for file in files] or ["data"]
    datasets = yaml.safe_dump({"datasets": [{"path": path} for path in paths]}, allow_unicode=True)
    template = resources.files(__package__).joinpath("starter.yaml").read_text("utf-8")
    try:
        with output.open("x", encoding="utf-8") as config:
            config.write(template.replace("datasets: []\n", datasets))
    except OSError as error:
        raise InputError(f"cannot create {output}: {error.strerror}") from None
    if not files:
        (folder / "data").mkdir(exist_ok=True)
    click.echo(output)
    first = "" if files else f"put your files in {folder / 'data'}, then "
    with contextlib.suppress(OSError):
        click.echo(f"Next: {first}run `cfmeta run -c {shlex.quote(str(output))}`.", err=True)
