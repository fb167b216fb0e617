"""Runs the suites on one thread and prints their tables as Markdown."""

import os

from cfmeta.threads import ONE_THREAD

os.environ.update(ONE_THREAD)

import importlib
import statistics
from pathlib import Path

import click
from joblib import Parallel, delayed

from benchmarks.harness import Comparison, Timing

ON_ANY_DATASET = (
    "rating_factors",
    "ranking_factors",
    "neighbours",
    "filters",
    "bayesian",
    "evaluation",
)
SUITES = (*ON_ANY_DATASET, "metafeatures", "users", "reading", "commands")
_HEADER = (
    "| Work | Dataset | cfmeta, s | Fastest peer, s | Ratio | Ours / peer's | Note |\n"
    "|---|---|---|---|---|---|---|"
)


def _row(comparison: Comparison) -> str:
    def accuracy(timing: Timing) -> str:
        return "–" if timing.accuracy is None else f"{timing.accuracy:.4f}"

    ours, peer_cells = comparison.ours, ["", ""]
    accuracies = accuracy(ours)
    if peer := comparison.peer:
        verdict = f" (below {comparison.target:.2g}×)" if comparison.misses else ""
        peer_cells = [f"{peer.name} {peer.seconds:.3g}", f"{comparison.ratio:.2f}×{verdict}"]
        accuracies += f" / {accuracy(peer)}"
    quality = f"{comparison.measure} {accuracies}" if comparison.measure else ""
    cells = [comparison.work, comparison.dataset, f"{ours.seconds:.3g}", *peer_cells, quality]
    return f"| {' | '.join([*cells, comparison.note])} |"


def _summary(comparisons: list[Comparison]) -> str:
    """Work that is held to a time limit or to a lower goal is not in the median."""
    ratios = [each.ratio for each in comparisons if each.ratio and (each.target or 0) >= 2]
    lines = []
    if ratios:
        median, under = statistics.median(ratios), sum(ratio < 2 for ratio in ratios)
        lines.append(f"Median of {len(ratios)} ratios: {median:.1f}×. Under 2×: {under}.")
    if misses := [_row(each) for each in comparisons if each.misses]:
        lines += ["\nBelow their goal:\n", _HEADER, *misses]
    return "\n".join(lines)


def _parts(suite: str, datasets: tuple[str, ...]) -> list[tuple[str, ...]]:
    """The suite's name and further arguments, for each call of its `run`."""
    if suite not in ON_ANY_DATASET:
        return [(suite,)]
    usual = importlib.import_module(f"benchmarks.{suite}").DATASETS
    return [(suite, name) for name in datasets or usual]


def _run(corpus: Path, suite: str, *dataset: str) -> tuple[str, list[Comparison]]:
    return suite, list(importlib.import_module(f"benchmarks.{suite}").run(corpus, *dataset))


@click.command()
@click.option(
    "--corpus", type=click.Path(exists=True, file_okay=False, path_type=Path), required=True
)
@click.option(
    "--dataset",
    "datasets",
    multiple=True,
    help="Run the algorithms' suites on CORPUS/NAME.parquet, instead of their usual datasets.",
    metavar="NAME",
)
@click.option("--jobs", type=click.IntRange(1), default=1, help="Suites or datasets at a time.")
@click.argument("suites", nargs=-1, type=click.Choice(SUITES))
def main(corpus: Path, datasets: tuple[str, ...], jobs: int, suites: tuple[str, ...]) -> None:
    """Time cfmeta beside its peers, in CPU seconds."""
    for name in datasets:
        if not (corpus / f"{name}.parquet").is_file():
            raise click.BadParameter(f"{corpus} has no {name}.parquet", param_hint="--dataset")
    suites = suites or (ON_ANY_DATASET if datasets else SUITES)
    parts = [part for suite in suites for part in _parts(suite, datasets)]
    comparisons, latest = [], ""
    # Whole commands give wall times too, so nothing runs beside them.
    for alone in (False, True):
        calls = [
            delayed(_run)(corpus.absolute(), *part)
            for part in parts
            if (part[0] == "commands") == alone
        ]
        parallel = Parallel(1 if alone else jobs, return_as="generator", batch_size=1)
        for suite, found in parallel(calls):
            if suite != latest:
                click.echo(f"\n### {suite}\n\n{_HEADER}")
            for comparison in found:
                click.echo(_row(comparison))
            comparisons, latest = comparisons + found, suite
    click.echo(f"\n{_summary(comparisons)}")


if __name__ == "__main__":
    main()
