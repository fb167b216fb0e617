"""`cfmeta predict`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from cfmeta.cli.reader_flags import reader_flags
from cfmeta.errors import Diverged, InputError, Skipped

if TYPE_CHECKING:
    from cfmeta.algorithms.base import Algorithm
    from cfmeta.datasets.options import ReadOptions
    from cfmeta.evaluation.protocol import Positives

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("predict")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("-a", "--algorithm", required=True, help="A name from `cfmeta list algorithms`.")
@click.option("-p", "--parameter", "parameters", multiple=True, metavar="KEY=VALUE")
@click.option("-o", "--output", type=_FILE, required=True, help=".csv, .tsv, .jsonl or .parquet.")
@click.option("-n", "--top", type=click.IntRange(min=1), default=10, help="Items for each user.")
@click.option("--pairs", type=_FILE, help="Predict the ratings of these users and items instead.")
@click.option(
    "--positives", default="liked", help="The ratings to rank by: liked, all or a least one."
)
@click.option("--social", type=_FILE, help="Links between users, for the social algorithms.")
@click.option("--seed", type=int, default=1)
@reader_flags
def command(
    file: Path,
    algorithm: str,
    parameters: tuple[str, ...],
    output: Path,
    top: int,
    pairs: Path | None,
    positives: str,
    social: Path | None,
    seed: int,
    options: "ReadOptions",
) -> None:
    """Train on all of FILE, and write top-N lists or ratings under the original ids."""
    from cfmeta.cli.export import check_output, write_table
    from cfmeta.cli.progress import log, log_to_stderr, share_bar
    from cfmeta.datasets.files import parts_of
    from cfmeta.datasets.reading import read_dataset, read_pairs
    from cfmeta.selection.prediction import rate_pairs, top_lists

    log_to_stderr(quiet=False)
    chosen, rule = _settings(algorithm, parameters, positives)
    check_output(
        output, [path for path in (*parts_of(file), pairs, social) if path and path.exists()]
    )
    with share_bar("reading and training") as show:
        dataset = read_dataset(file, options, social=social)
        try:
            if pairs:
                table = rate_pairs(dataset, chosen, *read_pairs(pairs, options), seed)
            else:
                table = top_lists(dataset, chosen, top, rule, seed, lambda s: show(s, "ranking"))
        except (Skipped, Diverged) as error:
            raise InputError(f"{algorithm} cannot be trained on {file}: {error}") from None
    if guarded := write_table(table, output):
        log.warning(
            "%d ids look like spreadsheet formulas and got a leading '; "
            ".parquet and .jsonl hold them unchanged",
            guarded,
        )
    log.info("wrote %s rows to %s", f"{len(table):,}", output)


def _settings(
    name: str, assignments: tuple[str, ...], positives: str
) -> "tuple[Algorithm, Positives]":
    from pydantic import ValidationError

    from cfmeta import plugins
    from cfmeta.algorithms.variants import AlgorithmEntry
    from cfmeta.evaluation.protocol import RankingOptions
    from cfmeta.settings import first_problem
    from cfmeta.stages.config.yaml_file import Document, plain_value

    if ":" in name:
        plugins.search_in(Path.cwd())
    parameters = Document("--parameter", {})
    for assignment in assignments:
        parameters.override(assignment, flag="--parameter")
    try:
        entry = AlgorithmEntry.model_validate({"name": name, "parameters": parameters.value})
        ranking = RankingOptions(positives=plain_value(positives))
    except ValidationError as error:
        raise InputError(first_problem(error)[1]) from None
    return entry.variants(seed=0)[0].candidates[0], ranking.positives
