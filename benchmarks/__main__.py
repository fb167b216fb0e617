"""Runs the suites on one thread and prints their tables as Markdown."""

import os

from cfmeta.threads import ONE_THREAD

os.environ.update(ONE_THREAD)

import importlib
from pathlib import Path

import click

from benchmarks.harness import Comparison, Timing

SUITES = (
    "rating_factors",
    "ranking_factors",
    "neighbours",
    "filters",
    "bayesian",
    "evaluation",
    "reading",
    "metafeatures",
    "users",
    "commands",
)


def _row(comparison: Comparison) -> str:
    def accuracy(timing: Timing) -> str:
        return "–" if timing.accuracy is None else f"{timing.accuracy:.4f}"

    ours, target = comparison.ours, comparison.target
    peer_cells = ["", ""]
    accuracies = accuracy(ours)
    if comparison.peers:
        peer = min(comparison.peers, key=lambda timing: timing.seconds)
        ratio = peer.seconds / ours.seconds
        verdict = f" (below {target:g}×)" if target and ratio < target else ""
        peer_cells = [f"{peer.name} {peer.seconds:.3g}", f"{ratio:.1f}×{verdict}"]
        accuracies += f" / {accuracy(peer)}"
    quality = f"{comparison.measure} {accuracies}" if comparison.measure else ""
    cells = [comparison.work, comparison.dataset, f"{ours.seconds:.3g}", *peer_cells, quality]
    return f"| {' | '.join([*cells, comparison.note])} |"


@click.command()
@click.option(
    "--corpus", type=click.Path(exists=True, file_okay=False, path_type=Path), required=True
)
@click.argument("suites", nargs=-1, type=click.Choice(SUITES))
def main(corpus: Path, suites: tuple[str, ...]) -> None:
    """Time cfmeta beside its peers, in CPU seconds."""
    for suite in suites or SUITES:
        click.echo(f"\n### {suite}\n")
        click.echo(
            "| Work | Dataset | cfmeta, s | Fastest peer, s | Ratio | Ours / peer's | Note |"
        )
        click.echo("|---|---|---|---|---|---|---|")
        for comparison in importlib.import_module(f"benchmarks.{suite}").run(corpus.absolute()):
            click.echo(_row(comparison))


if __name__ == "__main__":
    main()
