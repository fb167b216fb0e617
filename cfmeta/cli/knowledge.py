"""Rebuilds the shipped knowledge base: `python -m cfmeta.cli.knowledge CORPUS`."""

from pathlib import Path

import click

from cfmeta.cli.progress import log_to_stderr, track
from cfmeta.runner.lock import hold_folder
from cfmeta.stages.knowledge import build_knowledge


@click.command()
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--work", type=click.Path(path_type=Path), default="results/knowledge")
@click.option("-j", "--jobs", type=click.IntRange(min=1))
def command(corpus: Path, work: Path, jobs: int | None) -> None:
    """Measure the portfolio on the datasets of CORPUS/manifest.csv."""
    log_to_stderr(quiet=False)
    with hold_folder(work, wait=False):
        build_knowledge(corpus, work, jobs, track)


if __name__ == "__main__":
    command()
