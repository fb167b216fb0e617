"""The commands that work on a study: `run`, `status` and one for each stage."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from cfmeta.cli.terminal import printable
from cfmeta.errors import InputError

if TYPE_CHECKING:
    from cfmeta.stages.config.top_level import Config

Callback = Callable[..., None]

_STUDY_OPTIONS = (
    click.option(
        "-c",
        "--config",
        type=click.Path(path_type=Path),
        default="cfmeta.yaml",
        show_default=True,
        help="The study's YAML file.",
    ),
    click.option(
        "--results",
        type=click.Path(path_type=Path),
        help="The results folder.  [default: `results` beside the config]",
    ),
    click.option(
        "--set",
        "overrides",
        multiple=True,
        metavar="KEY=VALUE",
        help="Override a config key, as in baselevel.split.folds=3.",
    ),
    click.option(
        "-j", "--jobs", type=click.IntRange(1, 4096), help="Workers.  [default: all cores]"
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Run the tasks on this Dask scheduler."),
    click.option("-q", "--quiet", is_flag=True, help="Log only warnings and errors."),
)
_RUN_OPTIONS = (
    click.option("--dry-run", is_flag=True, help="Say what would run and why; write nothing."),
    click.option("--force", is_flag=True, help="Compute even what is already stored."),
    click.option("--retry-failed", is_flag=True, help="Compute failed tasks again."),
    click.option(
        "--keep-going",
        is_flag=True,
        help="If some datasets cannot be read, compute the others' tasks before stopping.",
    ),
    click.option("--wait", is_flag=True, help="Wait if another run holds the results folder."),
)


def _with(*options: Callable[[Callback], Callback]) -> Callable[[Callback], Callback]:
    def decorate(callback: Callback) -> Callback:
        for option in reversed(options):
            callback = option(callback)
        return callback

    return decorate


@click.command()
@_with(*_STUDY_OPTIONS, *_RUN_OPTIONS)
def run(**options: Any) -> None:
    """Run every stage that a config describes, computing only what has changed."""
    _execute(None, **options)


@click.command()
@_with(*_STUDY_OPTIONS, *_RUN_OPTIONS)
def stage(**options: Any) -> None:
    _execute(click.get_current_context().info_name, **options)


@click.command()
@_with(*_STUDY_OPTIONS)
def status(**options: Any) -> None:
    """Show what is done, stale (and why) or failed."""
    _execute(None, dry_run=True, **options)


@click.command()
@click.argument("kind", type=click.Choice(["folds", "aslib"]))
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--format",
    "form",
    type=click.Choice(["csv", "tsv", "parquet", "recbole"]),
    default="csv",
    show_default=True,
    help="Of the folds.",
)
@_with(*_STUDY_OPTIONS[:3])
def export(kind: str, folder: Path, form: str, **options: Any) -> None:
    """Write a study's folds, or its results as ASlib scenarios, into a new or empty FOLDER."""
    from cfmeta.cli.study_export import write_export
    from cfmeta.stages.study import Study

    config = _load(jobs=None, scheduler=None, quiet=False, **options)
    write_export(Study(config, read_only=True), kind, form, folder)
    click.echo(folder)


def _execute(
    only: str | None,
    *,
    dry_run: bool,
    force: bool = False,
    retry_failed: bool = False,
    keep_going: bool = False,
    wait: bool = False,
    **options: Any,
) -> None:
    from cfmeta.cli.progress import log, log_to_file, track
    from cfmeta.runner.lock import hold_folder
    from cfmeta.runner.task import FAILURES, Status
    from cfmeta.stages.folder import LOG_NAME, check_folder, claim, refuse_another_study
    from cfmeta.stages.pipeline.run import Pipeline
    from cfmeta.stages.study import Study

    study = Study(_load(**options), read_only=dry_run, keep_going=keep_going)
    folder, config = study.folder, options["config"]

    def check() -> None:
        check_folder(folder, writable=not dry_run)
        if not options["results"]:
            refuse_another_study(folder, config)

    check()
    redo = get_args(Status) if force else FAILURES if retry_failed else ()
    if dry_run:
        for line in Pipeline(study, only, redo).preview():
            click.echo(printable(line))
        return
    with hold_folder(folder, wait=wait):
        check()  # Again, after an earlier holder.
        pipeline = Pipeline(study, only, redo, track, landmark=claim(folder, config))
        log_to_file(folder / LOG_NAME)
        try:
            pipeline.run()
        except (InputError, OSError) as error:
            log.debug("stopped: %s", printable(str(error)))  # For the file alone.
            raise
    if only in (None, "report") and not options["quiet"]:
        click.echo(study.folder.resolve() / "report" / "index.html")
    sys.exit(1 if pipeline.faults else 0)


def _load(
    *,
    config: Path,
    results: Path | None,
    overrides: tuple[str, ...],
    jobs: int | None,
    scheduler: str | None,
    quiet: bool,
) -> "Config":
    from cfmeta.cli.progress import log_to_stderr
    from cfmeta.stages.config.top_level import load_config

    log_to_stderr(quiet=quiet)
    flags = {"results": results and results.absolute(), "jobs": jobs, "scheduler": scheduler}
    given = {name: value for name, value in flags.items() if value is not None}
    return load_config(config, overrides).model_copy(update=given)
