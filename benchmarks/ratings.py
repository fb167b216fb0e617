"""The default answer's RMSE, by checkout: `python -m benchmarks.ratings CORPUS OUT CHECKOUT…`.

Each checkout recommends on four fifths of a dataset's ratings, and predicts the rest.
Results go to a CSV, which a second call resumes.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import click
import numpy as np
import pandas as pd

# The rating datasets of 10,000 to 200,000 rows: the largest of each family.
_LEAST_ROWS, _MOST_ROWS = 10_000, 200_000
SEED = 1


def cfmeta(checkout: Path, *arguments: object) -> bytes:
    """`python -m` imports from the working folder first."""
    command = [sys.executable, "-m", "cfmeta", *map(str, arguments)]
    return subprocess.run(command, cwd=checkout, check=True, stdout=subprocess.PIPE).stdout


def judge(checkout: Path, path: Path, family: str) -> dict:
    rows = pd.read_parquet(path, columns=["user", "item", "rating"])
    rows = rows.drop_duplicates(["user", "item"], keep="last")
    held = np.random.default_rng(SEED).permutation(len(rows)) < len(rows) // 5
    with tempfile.TemporaryDirectory() as name:
        train, pairs, output = (Path(name, f"{n}.parquet") for n in ("train", "pairs", "output"))
        rows[~held].to_parquet(train, index=False)
        rows.loc[held, ["user", "item"]].to_parquet(pairs, index=False)
        options = "--task", "rating", "--leave-out", family, "--json"
        pick = json.loads(cfmeta(checkout, "recommend", train, *options))["ranking"][0]["algorithm"]
        cfmeta(checkout, "predict", train, "--algorithm", pick, "--pairs", pairs, "-o", output)
        predicted = pd.read_parquet(output).iloc[:, 2].to_numpy()
    errors = predicted - rows.loc[held, "rating"].to_numpy()
    return {"rmse": np.sqrt(np.mean(errors**2)), "pick": pick}


@click.command()
@click.argument("corpus", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.argument("output", type=click.Path(dir_okay=False, path_type=Path))
@click.argument("checkouts", nargs=-1, type=click.Path(exists=True, path_type=Path))
def main(corpus: Path, output: Path, checkouts: tuple[Path, ...]) -> None:
    """Print each checkout's RMSE, and how far it lies from that of the first."""
    manifest = pd.read_csv(corpus / "manifest.csv").query("feedback == 'explicit'")
    suited = manifest[manifest["rows"].between(_LEAST_ROWS, _MOST_ROWS)]
    chosen = suited.sort_values("rows").drop_duplicates("family", keep="last")
    done = set(pd.read_csv(output, index_col=[0, 1]).index) if output.exists() else set()
    for about in chosen.itertuples():
        for checkout in checkouts:
            if (about.name, str(checkout)) not in done:
                row = {"dataset": about.name, "checkout": checkout}
                row |= judge(checkout, corpus / about.path, about.family)
                pd.DataFrame([row]).to_csv(
                    output, mode="a", header=not output.exists(), index=False
                )
    table = pd.read_csv(output).pivot(index="dataset", columns="checkout", values="rmse")
    table = table[list(map(str, checkouts))]
    changes = 100 * (table.div(table.iloc[:, 0], axis=0) - 1)
    click.echo(table.join(changes.iloc[:, 1:].add_suffix(", %")).round(4).to_string())
    click.echo(changes.agg(["mean", "max"]).round(2).to_string())


if __name__ == "__main__":
    main()
