"""How well `cfmeta recommend` picks: `python -m benchmarks.selection [FIGURE.png]`.

It replays the shipped probes, so it needs no corpus and gives the same figures anywhere.
"""

from pathlib import Path

import click
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from benchmarks import replay
from cfmeta.selection.knowledge import MEASURES, load_knowledge

SHARES = (0.005, 0.01, 0.02, 0.05, 0.1, 0.2)
_ORDERS = 10


def measure(task: str, shares: tuple[float, ...] = SHARES) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each dataset, method and budget; and one for each interval that `ours` gave."""
    knowledge = load_knowledge(task, MEASURES[task][0])
    names = [variant.name for variant in knowledge.algorithms]
    picks, intervals = [], []
    for case in replay.cases(knowledge):
        about = {
            "dataset": knowledge.datasets[case.index],
            "family": knowledge.families[case.index],
        }
        runs = [
            ("single best", 0, case.prior.single_best(), 0),
            ("second run", 0, replay.second_run(case), 0),
        ]
        for name, budget in (("prior alone", 0), ("default", None)):
            pick, spent, answer = replay.ours(case, budget)
            runs.append((name, 0, pick, spent))
            intervals += [
                {**about, "method": name, "evidence": c.evidence, "first": c is answer[0]}
                | {
                    "held": not c.failure
                    and c.low <= case.truth[names.index(c.algorithm)] <= c.high
                }
                for c in answer
            ]
        random = np.random.default_rng(case.index)
        for share in shares:
            budget = share * case.full_study
            runs.append(("cfmeta", share, *replay.ours(case, budget)[:2]))
            runs.append(("CF4CF-META", share, *replay.cf4cf_meta(case, budget)))
            for _ in range(_ORDERS):
                runs.append(("halving", share, *replay.successive_halving(case, budget, random)))
                runs.append(("random order", share, *replay.random_order(case, budget, random)))
        picks += [
            {**about, "rows": case.rows, "method": method, "budget": share}
            | {"regret": case.regret(pick), "cost": spent / case.full_study}
            for method, share, pick, spent in runs
        ]
    return pd.DataFrame(picks), pd.DataFrame(intervals)


def over_families(rows: pd.DataFrame, by: list[str], column: str) -> pd.DataFrame:
    return rows.groupby([*by, "family"])[column].mean().groupby(by).agg(["mean", "sem"])


def summarise(picks: pd.DataFrame, intervals: pd.DataFrame) -> str:
    fixed = over_families(picks[picks["budget"] == 0], ["method"], "regret")
    large = picks.query("method == 'default' and rows >= 100_000")["cost"]
    held = [
        over_families(intervals, ["method"], "held"),
        over_families(intervals.query("method == 'default'"), ["evidence"], "held"),
        over_families(
            intervals.query("first").assign(method=lambda t: t["method"] + ", first"),
            ["method"],
            "held",
        ),
    ]
    return "\n".join(
        [
            f"{picks['dataset'].nunique()} datasets of {picks['family'].nunique()} families",
            "Relative regret, %:",
            (100 * fixed).round(3).to_string(),
            f"Default's share of a full study on {len(large)} datasets of 100,000 rows or more: "
            f"mean {large.mean():.1%}, most {large.max():.1%}",
            "Intervals that hold the true score, %:",
            (100 * pd.concat(held)).round(1).to_string(),
        ]
    )


@click.command()
@click.argument("figure", required=False, type=click.Path(dir_okay=False, path_type=Path))
def main(figure: Path | None) -> None:
    """Print regret, cost and coverage for both tasks, and draw regret against cost."""
    canvas, panels = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
    for task, axes in zip(MEASURES, panels, strict=True):
        picks, intervals = measure(task)
        curves = (
            100
            * over_families(picks[picks["budget"] > 0], ["budget", "method"], "regret")[
                "mean"
            ].unstack()
        )
        click.echo(
            f"\n{task}: {summarise(picks, intervals)}\nRegret by budget, %:\n{curves.round(3)}"
        )
        for method, colour, marker in zip(
            ("cfmeta", "CF4CF-META", "halving", "random order"),
            ("#0072b2", "#d55e00", "#009e73", "#cc79a7"),
            "os^v",
            strict=True,
        ):
            axes.plot(100 * curves.index, curves[method], marker=marker, color=colour, label=method)
        levels = 100 * over_families(picks, ["method"], "regret")["mean"]
        axes.axhline(levels["single best"], color="black", linestyle="--", label="single best")
        axes.axhline(levels["second run"], color="grey", linestyle=":", label="second full run")
        axes.set(xscale="log", yscale="log", title=f"{task.capitalize()}, {MEASURES[task][0]}")
        axes.set(xlabel="Budget, % of a 5-fold run of the portfolio", ylabel="Relative regret, %")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter("{x:g}")
    canvas.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=6)
    if figure:
        canvas.savefig(figure, dpi=110)


if __name__ == "__main__":
    main()
