"""Chooses a portfolio from a wide search: `python -m benchmarks.portfolio RESULTS SIZE`.

RESULTS is the folder of configs/portfolio-ranking.yaml or configs/portfolio-rating.yaml.
"""

from pathlib import Path

import click
import pandas as pd

from cfmeta.algorithms.variants import group_names
from cfmeta.evaluation.measures import find_measure


def regrets_and_costs(results: Path) -> tuple[pd.DataFrame, pd.Series]:
    """Each configuration's relative regret by dataset, and its mean time over the median one's."""
    scores = pd.read_parquet(results / "baselevel.parquet").query("measure != 'coverage'")
    table = scores.pivot_table("value", "dataset", "algorithm")
    higher = find_measure(scores["measure"].iloc[0]).higher_is_better
    best = table.max(axis=1) if higher else table.min(axis=1)
    runs = pd.read_parquet(results / "runs.parquet").eval("seconds = fit_seconds + score_seconds")
    seconds = runs.pivot_table("seconds", "dataset", "algorithm")
    regrets = table.sub(best, axis=0).abs().div(best, axis=0).fillna(1.0)
    return regrets, seconds.div(seconds.median(axis=1), axis=0).mean()


def choose(regrets: pd.DataFrame, costs: pd.Series, size: int) -> list[str]:
    """Greedily add what most lowers the regret, discounted by the fourth root of its cost.

    A dataset's regret is the mean of its best three, so that one lucky score counts for less.
    """

    def loss(names: list[str]) -> float:
        return float(regrets[names].apply(lambda row: row.nsmallest(3).mean(), axis=1).mean())

    chosen = list(regrets.mean().nsmallest(1).index)
    while len(chosen) < size:
        now = loss(chosen * 3) if len(chosen) < 3 else loss(chosen)
        gains = {
            name: (now - loss([*chosen, name])) / costs[name] ** 0.25
            for name in regrets.columns.difference(chosen)
        }
        chosen.append(max(gains, key=gains.get))
    return chosen


@click.command()
@click.argument("results", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("size", type=int)
def main(results: Path, size: int) -> None:
    """Print the choices in order, with the mean regret of the best so far."""
    regrets, costs = regrets_and_costs(results)
    chosen = choose(regrets, costs, size)
    click.echo(f"{regrets.shape[1]} configurations on {len(regrets)} datasets")
    task = pd.read_parquet(results / "runs.parquet")["task"].iloc[0]
    shipped = regrets[group_names("portfolio", task)].min(axis=1)
    click.echo(f"today's portfolio: mean {shipped.mean():.2%}, worst {shipped.max():.2%}")
    for count, name in enumerate(chosen, start=1):
        left = regrets[chosen[:count]].min(axis=1)
        click.echo(
            f"mean {left.mean():.2%}, worst {left.max():.2%}, cost {costs[name]:.1f}: {name}"
        )


if __name__ == "__main__":
    main()
