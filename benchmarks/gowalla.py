"""Gowalla's public split: the default answer, and our scores beside the published ones.

    python -m benchmarks.gowalla TRAIN.parquet TEST.parquet

The files hold the split of NGCF and LightGCN, as the integer columns `user` and `item`.
"""

import os

from cfmeta.threads import ONE_THREAD

os.environ.update(ONE_THREAD)

from dataclasses import replace

import click
import pyarrow.parquet as pq

from benchmarks.lists import cfmeta_lists, ndcg, recall
from cfmeta.algorithms.ease import EASE
from cfmeta.algorithms.graph_filters import GFCF, ChebyCF
from cfmeta.algorithms.slim import SLIM
from cfmeta.algorithms.training import train_model
from cfmeta.datasets.interactions import Interactions
from cfmeta.evaluation.judge import Judge
from cfmeta.evaluation.protocol import Protocol
from cfmeta.evaluation.splits import Fold
from cfmeta.jit import working_clock

USERS, ITEMS = 29_858, 40_981
MEASURES = ("Recall@20", "NDCG@20")
# ChebyCF's scores are its authors'; the others are those of the BARS benchmark.
PUBLISHED = {
    "ChebyCF": (ChebyCF(), 0.1941, 0.1616),
    "GF-CF": (GFCF(), 0.1849, 0.1518),
    "EASE": (EASE(regularisation=80), 0.1765, 0.1467),
    # scikit-learn's alpha and l1_ratio, under its mean loss.
    "SLIM": (SLIM(regularisation=0.005 * USERS, sparsity=0.005 * USERS * 1e-6), 0.1699, 0.1382),
}


def read(path: str) -> Interactions:
    table = pq.read_table(path)
    users, items = (table[column].to_numpy() for column in ("user", "item"))
    return Interactions.from_codes(users, items, shape=(USERS, ITEMS))


@click.command()
@click.argument("train", type=click.Path(exists=True))
@click.argument("test", type=click.Path(exists=True))
@click.option("--answer-only", is_flag=True)
def main(train: str, test: str, answer_only: bool) -> None:
    fold = Fold(read(train), read(test))
    lists, facts = cfmeta_lists(fold.train.matrix(), "gowalla", 20)
    held = fold.test.matrix()
    click.echo(f"The answer scores {recall(lists, held):.4f} and {ndcg(lists, held):.4f}: {facts}")
    if answer_only:
        return
    click.echo(f"| Algorithm | {' | '.join(MEASURES)} | Fit, s | All users' lists, s |")
    click.echo("|---|---|---|---|---|")
    for name, (algorithm, *published) in PUBLISHED.items():
        trained = train_model(algorithm, replace(fold.train))
        start = working_clock()
        scores = Judge(fold, Protocol(measures=MEASURES)).measure(trained)
        seconds = f"{trained.fit_seconds:.1f} | {working_clock() - start:.1f}"
        cells = (
            f"{scores['AR', measure].value:.4f} / {theirs:.4f}"
            for measure, theirs in zip(MEASURES, published, strict=True)
        )
        click.echo(f"| {name} | {' | '.join(cells)} | {seconds} |")


if __name__ == "__main__":
    main()
