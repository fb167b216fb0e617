"""Rebuilds the shipped knowledge base: `python -m cfmeta.cli.knowledge CORPUS LOGS`."""

from pathlib import Path

import click

from cfmeta.cli.progress import log_to_stderr, track
from cfmeta.runner.lock import hold_folder
from cfmeta.stages.knowledge.backtests import build_backtests
from cfmeta.stages.knowledge.experience import build_experience
from cfmeta.stages.knowledge.random_splits import build_random_splits
from cfmeta.stages.knowledge.shipping import Workshop

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.argument("corpus", type=_FOLDER)
@click.argument("logs", type=_FOLDER)
@click.option("--work", type=click.Path(path_type=Path), default="results/knowledge")
@click.option("-j", "--jobs", type=click.IntRange(min=1))
def command(corpus: Path, logs: Path, work: Path, jobs: int | None) -> None:
    """Measure the portfolio on CORPUS/manifest.csv, and backtest on that and LOGS/manifest.csv."""
    log_to_stderr(quiet=False)
    manifests = [folder / "manifest.csv" for folder in (corpus, logs)]
    with hold_folder(work, wait=False):
        build_random_splits(Workshop(manifests[:1], work, jobs, track))
        timed = Workshop(manifests, work, jobs, track)
        build_experience(timed)
        build_backtests(timed)


if __name__ == "__main__":
    command()
