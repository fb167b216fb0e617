"""The default answer beside irspack tuned by Optuna: `python -m benchmarks.tuned_peers`.

Each side writes its own CSV and resumes by dataset. Both learn from the same training pairs,
without ratings, counts or times, and their lists are scored here, by neither's code.
"""

import os

from cfmeta.threads import ONE_THREAD

os.environ.update(ONE_THREAD, IRSPACK_NUM_THREADS_DEFAULT="1")

import contextlib
import gc
import io
import json
import logging
import time
from pathlib import Path

import click
import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from benchmarks.lists import cfmeta_lists, ndcg, pairs_of

# One of each family, with few enough items for irspack's dense EASE.
DATASETS = (
    "amazon-digital-music",
    "assistments-2009",
    "brightkite-social",
    "douban-book",
    "dunnhumby-carbo",
    "epub",
    "facebook-books",
    "filmtrust",
    "flixster-3k",
    "foursquare-librec",
    "gowalla-bangkok",
    "insteval",
    "mathoverflow-tags",
    "movielens-100k",
    "msweb",
    "polis-vtaiwan-uberx",
    "steam-200k-purchase",
    "wikipedia-bine",
    "yahoo-movies",
    "youshu-lists",
)
PEER_MODELS = ("IALS", "RP3beta", "CosineUserKNN", "CosineKNN", "DenseSLIM", "SLIM")
PROGRAMS = {"cfmeta": "cfmeta", "uninformed": "benchmarks.uninformed"}
TUNING_SECONDS = 10
TOP = 10
SEED = 1


def positive_pairs(corpus: Path, about: pd.Series) -> pd.DataFrame:
    """The distinct pairs; of ratings, those above the middle of the scale."""
    rows = pd.read_parquet(corpus / about["path"])
    if about["feedback"] == "explicit":
        rows = rows[rows["rating"] > (rows["rating"].min() + rows["rating"].max()) / 2]
    return rows[["user", "item"]].drop_duplicates()


def hold_out(pairs: pd.DataFrame, seed: int) -> tuple[csr_matrix, csr_matrix]:
    """Four fifths of the pairs, and those of the rest whose user and item are among them."""
    held = np.random.default_rng(seed).permutation(len(pairs)) < len(pairs) // 5
    codes = np.array(
        [pd.Index(np.unique(pairs[key][~held])).get_indexer(pairs[key]) for key in ("user", "item")]
    )
    shape = tuple(codes.max(axis=1) + 1)
    train, test = (
        csr_matrix((np.ones(rows.sum()), tuple(codes[:, rows])), shape=shape)
        for rows in (~held, held & (codes >= 0).all(axis=0))
    )
    return train, test


def irspack_lists(train: csr_matrix) -> tuple[np.ndarray, dict]:
    """The lists of the model that validates best, refitted on all of `train`."""
    import irspack
    import optuna

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    # irspack collects garbage as it fits, and must not pay for all that this process has loaded.
    gc.freeze()
    start = time.process_time()
    inner, validation = hold_out(pairs_of(train), SEED + 1)
    evaluator = irspack.Evaluator(validation, cutoff=TOP, target_metric="ndcg")

    def tune(model: type) -> tuple[float, dict, int]:
        """With irspack's own ranges, sampler and pruner. A trial that has begun may finish."""
        deadline = time.process_time() + TUNING_SECONDS

        def suggest(trial: optuna.Trial) -> dict:
            if time.process_time() > deadline:
                trial.study.stop()
                raise optuna.TrialPruned
            return model.default_suggest_parameter(trial, {})

        parameters, trials = model.tune(
            inner,
            evaluator,
            n_trials=10_000,
            parameter_suggest_function=suggest,
            tuning_random_seed=SEED,
            logger=logging.getLogger(__name__),
        )
        return trials[f"ndcg@{TOP}"].max(), parameters, len(trials) - 1

    models = {name: getattr(irspack, f"{name}Recommender") for name in PEER_MODELS}
    with contextlib.redirect_stdout(io.StringIO()):
        tuned = {name: tune(model) for name, model in models.items()}
        pick = max(tuned, key=lambda name: tuned[name][0])
        fitted = models[pick](train, **tuned[pick][1]).learn()
    blocks = []
    for users in np.array_split(np.arange(train.shape[0]), train.shape[0] // 256 + 1):
        scores = fitted.get_score_remove_seen(users)
        best = np.argpartition(-scores, TOP, axis=1)[:, :TOP]
        order = np.argsort(-np.take_along_axis(scores, best, axis=1), axis=1)
        blocks.append(np.take_along_axis(best, order, axis=1))
    return np.vstack(blocks), {
        "cpu_seconds": time.process_time() - start,
        "pick": f"{pick} {json.dumps(tuned[pick][1])}",
        "trials": " ".join(f"{name}={trials}" for name, (_, _, trials) in tuned.items()),
    }


def compare(folder: Path, side: str) -> None:
    """Print the datasets that both sides have finished."""
    ours, peer = (
        pd.read_csv(folder / f"{each}.csv", index_col="dataset")[["ndcg", "cpu_seconds"]]
        for each in (side, "irspack")
    )
    both = ours.join(peer.add_suffix("_irspack"), how="inner")
    both["ratio"] = ratios = both["ndcg"] / both["ndcg_irspack"]
    click.echo(both.round(4).to_string())
    click.echo(
        f"{side}'s NDCG@{TOP} against irspack's on {len(both)} datasets: "
        f"{np.exp(np.log(ratios).mean()) - 1:+.1%} (geometric mean), at worst "
        f"{ratios.min() - 1:+.1%}, in "
        f"{both['cpu_seconds'].sum() / both['cpu_seconds_irspack'].sum():.0%} of its CPU time"
    )


@click.command()
@click.option(
    "--corpus", type=click.Path(exists=True, file_okay=False, path_type=Path), required=True
)
@click.option("--output", type=click.Path(file_okay=False, path_type=Path), required=True)
@click.argument("side", type=click.Choice(["irspack", *PROGRAMS]))
@click.argument("datasets", nargs=-1)
def main(corpus: Path, output: Path, side: str, datasets: tuple[str, ...]) -> None:
    """Add one side's missing datasets to its CSV in the output folder."""
    manifest = pd.read_csv(corpus / "manifest.csv", index_col="name")
    output.mkdir(parents=True, exist_ok=True)
    path = output / f"{side}.csv"
    done = set(pd.read_csv(path)["dataset"]) if path.exists() else set()
    missing = [name for name in datasets or DATASETS if name not in done]
    for name in missing:
        about = manifest.loc[name]
        train, test = hold_out(positive_pairs(corpus, about), SEED)
        if side == "irspack":
            lists, facts = irspack_lists(train)
        else:
            # The first call of all compiles the kernels, as only a first use does.
            for _ in range(2 if name == missing[0] else 1):
                lists, facts = cfmeta_lists(train, about["family"], TOP, PROGRAMS[side])
        row = {"dataset": name, "training_rows": train.nnz, "ndcg": ndcg(lists, test), **facts}
        pd.DataFrame([row]).to_csv(path, mode="a", header=not path.exists(), index=False)
        click.echo(row)
    for each in PROGRAMS:
        if all((output / f"{part}.csv").exists() for part in (each, "irspack")):
            compare(output, each)


if __name__ == "__main__":
    main()
