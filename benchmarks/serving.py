"""From an answer to lists, in wall time on an idle machine: `python -m benchmarks.serving`.

The data is generated. Every figure is the best of `--repeats` runs.
"""

import contextlib
import io
import os
import re
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

import cfmeta
from benchmarks.generated import write_long_tail
from cfmeta.algorithms.als import ALS
from cfmeta.algorithms.base import Algorithm
from cfmeta.algorithms.ease import EASE
from cfmeta.algorithms.knn import ItemKNN
from cfmeta.algorithms.rp3beta import RP3beta
from cfmeta.algorithms.training import train_model
from cfmeta.datasets.interactions import Interactions
from cfmeta.evaluation.order import Order
from cfmeta.evaluation.ranker import Ranker
from cfmeta.evaluation.scorer import Scorer
from cfmeta.evaluation.whole_rows import Candidates
from cfmeta.threads import use_threads

_LISTS = "top.parquet"
_COMMANDS = (
    "recommend data.csv",
    *(f"predict data.csv -a {name} -o {_LISTS}" for name in ("ALS-64", "ItemKNN-30", "Mix")),
)
_MODELS = ("ALS-64", "ItemKNN-30", "RP3beta-400", "EASE-100", "UserKNN-200", "Mix")
_THREADS = 2


def _best(work: Callable[[], Any], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def _run(command: str, repeats: int) -> tuple[float, list[bytes]]:
    """The best time of the runs that compiled nothing, and the output without its timings."""
    # An installed package has its bytecode.
    environment, times = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}, list[float]()
    arguments = [sys.executable, "-m", "cfmeta", *command.split()]
    for _ in range(repeats + 1):
        if len(times) < repeats:
            start = time.perf_counter()
            done = subprocess.run(arguments, check=True, capture_output=True, env=environment)
            times += [] if b"compiling" in done.stderr else [time.perf_counter() - start]
    if _LISTS in command:
        return min(times), [Path(_LISTS).read_bytes()]
    return min(times), re.sub(rb"[\d.]+ (s|min|h)\b", b"", done.stdout).split()


def cores(sizes: tuple[int, ...], repeats: int, only: str, **_: Any) -> Iterator[str]:
    """| Command | Rows | 1 job, s | 2 jobs, s | Speed-up | Serial share | Expected on 16 cores |"""
    write_long_tail(Path("data.csv"), 20_000)
    for command in (commands := [each for each in _COMMANDS if only in each]):
        _run(command, 1)  # Warms the caches.
    for rows in sizes:
        write_long_tail(Path("data.csv"), rows)
        for command in commands:
            (one, values), (two, others) = (_run(f"{command} -j {n}", repeats) for n in (1, 2))
            if values != others:
                raise click.ClickException(f"`{command}` gives other values with two jobs")
            serial = min(max(2 * two / one - 1, 0), 1)  # Amdahl's law.
            times = f"{one:.1f} | {two:.1f} | {one / two:.2f}×"
            shares = f"{serial:.0%} | {16 / (1 + 15 * serial):.1f}×"
            yield f"| `{command}` | {rows:,} | {times} | {shares} |"


def peers(repeats: int, files: tuple[Path, ...], **_: Any) -> Iterator[str]:
    """| Fit and top 10, two threads | Data | cfmeta, s | Peers, s | Ratio to the fastest |"""
    for file in files:
        rows = cfmeta.read_dataset(file).interactions.compact.rows
        matrix = csr_matrix(rows.matrix(np.ones(len(rows), np.float32)))
        for algorithm, others in _contenders(matrix):
            ours = partial(_our_lists, algorithm, rows)
            ours()  # Compiles.
            seconds, theirs = _best(ours, repeats), {}
            for name, work in others.items():
                # implicit asks for one BLAS thread beside its own.
                with threadpool_limits(1 if name == "implicit" else _THREADS, "blas"):
                    theirs[name] = _best(work, repeats)
            listed = ", ".join(f"{name} {each:.2f}" for name, each in theirs.items())
            cells = f"{seconds:.2f} | {listed} | {min(theirs.values()) / seconds:.1f}×"
            yield f"| {type(algorithm).__name__} | {file.stem} | {cells} |"


def _our_lists(algorithm: Algorithm, rows: Interactions) -> None:
    with use_threads(_THREADS):
        rows = replace(rows)  # With nothing cached.
        order = Order.draw(rows.item_counts, rows.n_users, seed=0)
        pool = Candidates(order, np.ones(rows.n_items, np.bool_), rows)
        ranker = Ranker(Scorer(train_model(algorithm, rows), rows), pool)
        ranker.top(np.arange(rows.n_users, dtype=np.int32), 10)


def _contenders(matrix: Any) -> Iterator[tuple[Algorithm, dict[str, Callable[[], None]]]]:
    import implicit
    import irspack
    from irspack.utils.id_mapping import retrieve_recommend_from_score

    users = np.arange(matrix.shape[0])

    def of_implicit(make: Callable[..., Any], **settings: Any) -> None:
        with warnings.catch_warnings(action="ignore"):
            model = make(num_threads=_THREADS, **settings)
            rows = matrix.astype(float) if "K" in settings else matrix
            model.fit(rows, show_progress=False)
            model.recommend(users, rows, N=10)

    def of_irspack(kind: str, **settings: Any) -> None:
        with contextlib.redirect_stdout(io.StringIO()):
            model = getattr(irspack, f"{kind}Recommender")(matrix, **settings).learn()
        for first in range(0, len(users), 1024):
            scores = model.get_score_remove_seen(users[first : first + 1024])
            retrieve_recommend_from_score(scores, [], 10, _THREADS)

    als, lists = ALS(), {"top_k": 100, "n_threads": _THREADS}
    factors = {"factors": als.factors, "iterations": als.epochs}
    ials = {"n_components": als.factors, "train_epochs": als.epochs, "max_cg_steps": als.steps}
    yield (
        als,
        {
            "implicit": partial(of_implicit, implicit.cpu.als.AlternatingLeastSquares, **factors),
            "irspack": partial(of_irspack, "IALS", **ials, n_threads=_THREADS),
        },
    )
    yield (
        ItemKNN(shrinkage=0, asymmetry=0.5, chosen_by="voter"),
        {
            "implicit": partial(of_implicit, implicit.nearest_neighbours.CosineRecommender, K=101),
            "irspack": partial(of_irspack, "CosineKNN", normalize=True, **lists),
        },
    )
    yield RP3beta(alpha=1), {"irspack": partial(of_irspack, "RP3beta", alpha=1, beta=0.25, **lists)}
    if matrix.shape[1] <= EASE().dense_limit:
        yield EASE(), {"irspack": partial(of_irspack, "DenseSLIM", reg=EASE().regularisation)}


def latency(items: int, repeats: int, **_: Any) -> Iterator[str]:
    """| Model | Items | A list of 20 ids, ms | A frame of 20 events, ms | `predict --model`, s |"""
    random, rows = np.random.default_rng(0), 20 * items
    orders = pd.DataFrame(
        {
            "user": random.integers(0, items, rows),
            "item": np.append(np.arange(items), items * random.random(rows - items) ** 3).astype(
                int
            ),
            "timestamp": random.integers(16 * 10**8, 17 * 10**8, rows),
        }
    )
    Path("users.csv").write_text("user\n1\n2\n3\n")
    baskets = [orders.sample(20, random_state=seed).assign(user=-1) for seed in range(50)]
    for name in _MODELS:
        cfmeta.fit(orders, name).save("model")
        model, cells = cfmeta.load("model"), []
        for histories in ([basket["item"].tolist() for basket in baskets], baskets):
            times = [_best(partial(model.top, history=history), 1) for history in histories]
            cells.append(f"{1000 * np.median(times):.1f}")
        whole, _lists = _run("predict --model model --users users.csv -o -", repeats + 2)
        yield f"| {name} | {items:,} | {' | '.join(cells)} | {whole:.2f} |"


_TABLES = {table.__name__: table for table in (cores, peers, latency)}


@click.command()
@click.argument("tables", nargs=-1, type=click.Choice(list(_TABLES)))
@click.option("--rows", "sizes", type=int, multiple=True, default=(2_000_000, 20_000_000))
@click.option("--file", "files", multiple=True, type=click.Path(resolve_path=True, path_type=Path))
@click.option("--only", default="", help="For `cores`: the commands that contain this text.")
@click.option("--items", default=50_000)
@click.option("--repeats", default=1)
def main(tables: tuple[str, ...], files: tuple[Path, ...], **settings: Any) -> None:
    """Print the tables as Markdown. `peers` uses each --file, or else 500,000 generated rows."""
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        if not files:
            write_long_tail((files := (Path("generated.csv"),))[0], 500_000)
        for table in (_TABLES[name] for name in tables or _TABLES):
            header = table.__doc__ or ""
            click.echo(f"\n{header}\n{'|---' * (header.count('|') - 1)}|")
            for line in table(files=files, **settings):
                click.echo(line)


if __name__ == "__main__":
    main()
