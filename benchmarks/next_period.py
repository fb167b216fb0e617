"""The default answer, judged on the next period: `python -m benchmarks.next_period JUDGE DIR...`.

JUDGE is a script that shares no code with cfmeta, with `Log`, `answer`, `judge` and `summarise`.
Each DIR has a manifest.csv. Every log is judged with its family left out of the knowledge.
"""

import functools
import runpy
from pathlib import Path

import click
import pandas as pd
import pyarrow.parquet as pq

_LEAST_USERS = 150


@click.command()
@click.argument("script", type=click.Path(exists=True, dir_okay=False))
@click.argument("folders", nargs=-1, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--results", type=Path, default="results/next-period.csv", help="Resumes from it.")
def main(script: str, folders: list[Path], results: Path) -> None:
    outside = runpy.run_path(script)["judge"].__globals__
    answer = outside["answer"]
    table = pd.read_csv(results) if results.exists() else pd.DataFrame({"data": []})
    for folder in folders:
        for row in pd.read_csv(folder / "manifest.csv").itertuples():
            path = folder / row.path
            if path.stem in set(table["data"]) or "timestamp" not in pq.read_schema(path).names:
                continue
            if len(outside["Log"](path).truth) >= _LEAST_USERS:
                outside["answer"] = functools.partial(_leaving_out, answer, row.family)
                judged = pd.DataFrame([outside["judge"](path) | {"family": row.family}])
                table = pd.concat([table, judged]) if len(table) else judged
                table.to_csv(results, index=False)
    click.echo(table.assign(lift=table["got"] / table["rule"]).round(4).to_string(index=False))
    click.echo({name: round(float(n), 3) for name, n in outside["summarise"](table).items()})


def _leaving_out(answer, family, file, folder):
    return answer(file, folder, "--leave-out", family)


if __name__ == "__main__":
    main()
