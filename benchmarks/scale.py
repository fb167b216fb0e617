"""How each command grows with its data: `python -m benchmarks.scale [FILE]...`.

The columns are generated files of 2,000 to 20 million rows, and then any files given.
"""

import os
import shlex
import tempfile
from collections.abc import Iterator
from pathlib import Path

import click

from benchmarks.generated import write_long_tail
from benchmarks.processes import Usage, run_python
from cfmeta.threads import ONE_THREAD

SIZES = (2_000, 2_000_000, 20_000_000)

_STUDY = """
datasets: [{data}]
jobs: 1
baselevel:
  split: {{method: holdout}}
  rating: {{algorithms: [UIB, MF]}}
  ranking: {{algorithms: [MP, ItemKNN]}}
metafeatures: {{sets: [RM, B, C, D, E, GR]}}
metadataset:
predictors: {{max_users: 1000}}
ensembles: {{max_users: 1000}}
neighbours: {{gammas: [expertise, overlap], selections: [weight], max_users: 1000}}
"""
_STAGES = ("baselevel", "metafeatures", "metadataset", "predictors", "ensembles", "neighbours")
_COMMANDS = (
    "inspect {data}",
    "recommend {data} --budget 0",
    "recommend {data}",
    "recommend {data} --task rating",
    "predict {data} -a ItemKNN-30 -o top.csv",
    "predict {data} -a ALS-64 -o top.csv",
    "predict {data} -a EASE-100 -o top.csv",
    "predict {data} -a MF --pairs {data} -o rated.parquet",
    *(f"{stage} --quiet" for stage in (*_STAGES, "report", "run")),
    "status",
)
_READ = "from cfmeta.datasets.reading import read_dataset; data = read_dataset('{data}')"
_CALLS = {
    "read_dataset": _READ,
    "read_dataset, evaluate(ALS)": f"""{_READ}
from cfmeta.algorithms.als import ALS
from cfmeta.evaluation.protocol import Protocol
from cfmeta.evaluation.trial import evaluate
evaluate(data, ALS(), Protocol(), fold=0)""",
    "recommend(budget=10)": """
from cfmeta.selection.recommend import recommend
recommend('{data}', budget=10)""",
}


def measure(path: Path, only: str) -> Iterator[tuple[str, Usage]]:
    """Each piece of work in turn, in a folder of its own. `run` finds nothing left to do."""
    data = f"data{path.suffix}"
    work = {
        line.replace(" {data}", "", 1).replace("{data}", "FILE").replace(" --quiet", ""): (
            ["-m", "cfmeta", *shlex.split(line.format(data=data))]
        )
        for line in _COMMANDS
    } | {f"Python: {name}": ["-c", code.format(data=data)] for name, code in _CALLS.items()}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, data).symlink_to(path.absolute())
        Path(folder, "cfmeta.yaml").write_text(_STUDY.format(data=data))
        for name, arguments in work.items():
            if only in name:
                usage = run_python(*arguments, cwd=folder, env=os.environ | ONE_THREAD)
                click.echo(f"{path.name}: {name}: {_cell(usage)}", err=True)
                yield name, usage


def _cell(usage: Usage) -> str:
    return f"{usage.cpu_seconds:.3g} s, {usage.peak_bytes / 1e9:.1f} GB"


@click.command()
@click.argument("files", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--rows", type=int, multiple=True, default=SIZES, help="Sizes to generate.")
@click.option("--only", default="", help="Time only the work with this in its name.")
def main(files: tuple[Path, ...], rows: tuple[int, ...], only: str) -> None:
    """Print CPU seconds and peak memory as a Markdown table."""
    columns = {}
    with tempfile.TemporaryDirectory() as folder:
        for count in (100_000, *rows):  # The first only compiles the kernels.
            write_long_tail(path := Path(folder, f"{count}.csv"), count)
            columns[f"{count:,} rows"] = dict(measure(path, only))
    del columns["100,000 rows"]
    columns |= {path.stem: dict(measure(path, only)) for path in files}
    click.echo(f"| Work | {' | '.join(columns)} |\n{'|---' * (1 + len(columns))}|")
    for name in next(iter(columns.values())):
        cells = (_cell(column[name]) for column in columns.values())
        click.echo(f"| `{name}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
