"""`cfmeta predict`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cfmeta.cli.reader_flags import reader_flags
from cfmeta.errors import InputError
from cfmeta.threads import use_threads

if TYPE_CHECKING:
    from cfmeta.datasets.options import ReadOptions
    from cfmeta.serving.recipe import Recipe

_PATH = click.Path(path_type=Path)
_INPUTS = ("file", "social", "pairs", "history", "users", "items")
# Each option, and those that mean nothing beside it.
_CONFLICTS = {
    "model": ("file", "algorithm", "like", "parameter", "positives", "social", "seed", "save"),
    "like": ("algorithm",),
    "pairs": ("similar", "history", "users", "items", "explain"),
    "similar": ("history", "users", "explain"),
}


@click.command("predict")
@click.argument("file", type=_PATH, required=False)
@click.option("-a", "--algorithm", help="A name from `cfmeta list algorithms` or an answer.")
@click.option("-p", "--parameter", multiple=True, metavar="KEY=VALUE")
@click.option("--like", type=_PATH, help="Train as this saved model was, reader options included.")
@click.option("--model", type=_PATH, help="Use this saved model, in place of FILE.")
@click.option("--save", type=_PATH, help="Save the model in this folder.")
@click.option(
    "-o", "--output", type=_PATH, help=".csv, .tsv, .jsonl, .parquet, or - for CSV on stdout."
)
@click.option("-n", "--top", type=click.IntRange(min=1), default=10, help="Items in each list.")
@click.option("--items", type=_PATH, help="Only the items in this file are candidates.")
@click.option("--users", type=_PATH, help="List only for the users in this file.")
@click.option("--history", type=_PATH, help="List for the users of these events, new or known.")
@click.option("--explain", is_flag=True, help="Add the own item or the rule behind each row.")
@click.option("--pairs", type=_PATH, help="Score these users and items instead.")
@click.option("--similar", is_flag=True, help="List each item's nearest items instead.")
@click.option(
    "--repeats",
    type=click.Choice(["auto", "allow", "exclude"]),
    help="Whether a user's own items are candidates; by default, if users come back for them.",
)
@click.option(
    "--positives", help="The ratings to rank by: liked (the default), all or a least one."
)
@click.option("--social", type=_PATH, help="Links between users, for the social algorithms.")
@click.option("--seed", type=int, help="By default 1.")
@click.option("-j", "--jobs", type=click.IntRange(min=1), help="Threads; by default, every core.")
@click.option("-q", "--quiet", is_flag=True, help="Print only warnings and errors.")
@reader_flags
def command(options: "ReadOptions", output: Path | None, quiet: bool, **flags: Any) -> None:
    """Train on all of FILE or use a saved model, and write lists or scores under the real ids."""
    _check_usage({name for name, value in flags.items() if _is_given(value)}, output)
    from cfmeta.cli.export import check_output, write_table
    from cfmeta.cli.progress import log, log_to_stderr, share_bar
    from cfmeta.datasets.files import parts_of
    from cfmeta.serving.folder import check_folder
    from cfmeta.serving.recommender import fit, load

    log_to_stderr(quiet=quiet)
    inputs = [flags[name] for name in _INPUTS if flags[name]]
    if output:
        check_output(output, [part for path in inputs for part in parts_of(path)])
    if flags["save"]:
        check_folder(flags["save"])
    for path in inputs[1:] if flags["file"] else ():  # Now, and not after the training.
        if not path.exists() and not set(str(path)) & set("*?[") and str(path) != "-":
            raise InputError(f"{path}: no such file")
    with share_bar("loading" if flags["model"] else "reading and training") as show:
        if flags["model"]:
            model = load(flags["model"], jobs=flags["jobs"])
            model = model.changed(options=options, repeats=flags["repeats"])
        else:
            recipe = _recipe(flags, options)
            model = fit(flags["file"], recipe, social=flags["social"], jobs=flags["jobs"])
        if flags["save"]:
            model.save(flags["save"])
            log.info("saved %s in %s", model.recipe.name, flags["save"])
        if not output:
            return
        if flags["pairs"]:
            table = model.score_table(flags["pairs"])
        elif flags["similar"]:
            table = model.similar_table(flags["top"], items=flags["items"])
        else:
            asked = {name: flags[name] for name in ("users", "items", "history", "explain")}
            table = model.top_table(flags["top"], **asked, on_progress=lambda s: show(s, "ranking"))
    with use_threads(flags["jobs"]):
        guarded = write_table(table, output)
    if guarded:
        log.warning(
            "%d ids look like spreadsheet formulas and got a leading '; "
            ".parquet and .jsonl hold them unchanged",
            guarded,
        )
    log.info("wrote %s rows to %s", f"{len(table):,}", output)


def _is_given(value: Any) -> bool:
    return value is not None and value is not False and value != ()


def _check_usage(given: set[str], output: Path | None) -> None:
    for name, others in _CONFLICTS.items():
        if name in given and (other := next(filter(given.__contains__, others), None)):
            raise InputError(
                f"--{name} does not go with {'FILE' if other == 'file' else '--' + other}"
            )
    if not given & {"file", "model"}:
        raise InputError("give a FILE to train on, or a saved --model")
    if not given & {"algorithm", "like", "model"}:
        raise InputError("give --algorithm, or --like and a saved model")
    if not output and ("save" not in given or given & {*_CONFLICTS["pairs"], "pairs"}):
        raise InputError("give --output: a file, or - for standard output")


def _recipe(flags: dict[str, Any], options: "ReadOptions") -> "Recipe":
    from cfmeta.serving.folder import read_recipe
    from cfmeta.serving.recipe import Recipe
    from cfmeta.stages.config.yaml_file import Document, plain_value

    recipe = read_recipe(flags["like"]) if flags["like"] else Recipe.of(flags["algorithm"])
    parameters = Document("--parameter", {})
    for assignment in flags["parameter"]:
        parameters.override(assignment, flag="--parameter")
    return recipe.changed(
        parameters=parameters.value,
        options=options,
        positives=flags["positives"] and plain_value(flags["positives"]),
        repeats=flags["repeats"],
        seed=flags["seed"],
    )
