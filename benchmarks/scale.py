"""How each command grows with its data: `python -m benchmarks.scale answers|studies [FILE]...`.

The columns are generated files of 2,000 to 20 million rows, and then any files given.
"""

import os
import shlex
import tempfile
from collections.abc import Iterator
from pathlib import Path

import click
import pyarrow.dataset
import pyarrow.parquet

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
# FILE is the data, and FEW its first thousand rows. Later work may use what earlier work saved.
_ANSWERS = (
    "recommend FILE",
    "recommend FILE --split random",
    "recommend FILE --task rating",
    "predict FILE -a Mix --save mix",
    *(
        f"predict {options} -o out.csv"
        for options in (
            "--model mix",
            "--model mix --history FEW --explain",
            "--model mix --pairs FEW",
            "--model mix --similar",
            "FILE -a ItemKNN-30",
            "FILE -a ALS-64",
            "FILE -a EASE-100",
            "FILE -a ChebyCF --users FEW",
            "FILE -a MF --pairs FILE",
            "FILE -a OrdinalMF -p epochs=15 --pairs FEW",
        )
    ),
)
_CALLS = (
    "cfmeta.fit('FILE', 'NextItem', jobs=1).top()",
    "cfmeta.load('mix').top(history='FEW')",
)
_STUDIES = ("inspect FILE", *_STAGES, "report", "export folds folds", "run", "status")
PARTS = {
    "answers": {line: f"-m cfmeta {line} --jobs 1" for line in _ANSWERS}
    | {call: f'-c "import cfmeta; {call}"' for call in _CALLS},
    "studies": {line: f"-m cfmeta {line}" for line in _STUDIES},
}


def measure(path: Path, work: dict[str, str]) -> Iterator[tuple[str, Usage]]:
    """Each piece of work in turn, in a folder of its own. `run` finds nothing left to do."""
    data = f"data{path.suffix}"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, data).symlink_to(path.absolute())
        Path(folder, "cfmeta.yaml").write_text(_STUDY.format(data=data))
        few = pyarrow.dataset.dataset(path, format=path.suffix[1:]).head(1000)
        pyarrow.parquet.write_table(few, Path(folder, "few.parquet"))
        for name, line in work.items():
            arguments = shlex.split(line.replace("FILE", data).replace("FEW", "few.parquet"))
            usage = run_python(*arguments, cwd=folder, env=os.environ | ONE_THREAD)
            click.echo(f"{path.name}: {name}: {_cell(usage)}", err=True)
            yield name.removesuffix(" -o out.csv"), usage


def _cell(usage: Usage) -> str:
    return f"{usage.cpu_seconds:.3g} / {usage.peak_bytes / 1e9:.1f}"


@click.command()
@click.argument("part", type=click.Choice(list(PARTS)))
@click.argument("files", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--rows", type=int, multiple=True, default=SIZES, help="Sizes to generate.")
def main(part: str, files: tuple[Path, ...], rows: tuple[int, ...]) -> None:
    """Print CPU seconds and peak memory as a Markdown table."""
    columns = {}
    with tempfile.TemporaryDirectory() as folder:
        for count in (100_000, *rows):  # The first only compiles the kernels.
            write_long_tail(path := Path(folder, f"{count}.csv"), count)
            columns[f"{count:,} rows"] = dict(measure(path, PARTS[part]))
    del columns["100,000 rows"]
    columns |= {path.stem: dict(measure(path, PARTS[part])) for path in files}
    click.echo(f"| Work | {' | '.join(columns)} |\n{'|---' * (1 + len(columns))}|")
    for name in next(iter(columns.values())):
        cells = (_cell(column[name]) for column in columns.values())
        click.echo(f"| `{name}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
