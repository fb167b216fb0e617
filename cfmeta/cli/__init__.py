"""The command line. A command's module is imported only when it is called."""

import contextlib
import gc
import os
import pkgutil
import signal
import sys
from typing import TYPE_CHECKING, Any, NoReturn, cast

import click

from cfmeta.errors import InputError, Locked
from cfmeta.threads import ONE_THREAD

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

_COMMANDS = {
    "recommend": ("recommend:command", "Rank algorithms for one dataset."),
    "predict": ("predict:command", "Train, save or use a model; write lists or ratings."),
    "inspect": ("inspect:command", "Show how a file is read."),
    "init": ("init:command", "Write a starter config."),
    "list": ("listing:command", "Show the algorithms, measures, metafeatures or learners."),
    "datasets": ("datasets:command", "List or download public datasets."),
    "run": ("stages:run", "Run every stage that a config describes."),
    "status": ("stages:status", "Show what is done, stale or failed."),
    "baselevel": ("stages:stage", "Evaluate the algorithms on the datasets."),
    "metafeatures": ("stages:stage", "Describe each dataset by numbers."),
    "metadataset": ("stages:stage", "Rank the algorithms on each dataset."),
    "metalearn": ("stages:stage", "Validate learners that predict those rankings."),
    "predictors": ("stages:stage", "Predict for which users an algorithm works."),
    "ensembles": ("stages:stage", "Mix algorithms with weights for each user."),
    "neighbours": ("stages:stage", "Select and weight a user's neighbours."),
    "report": ("stages:stage", "Write the HTML report."),
    "export": ("stages:export", "Write a study's folds, or an ASlib scenario."),
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        path, summary = _COMMANDS[cmd_name]
        command = cast(click.Command, pkgutil.resolve_name(f"{__name__}.{path}"))
        if path == "stages:stage":
            return click.Command(
                cmd_name, callback=command.callback, params=command.params, help=summary
            )
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in _COMMANDS.items()])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> "list[CompletionItem]":
        """As click's, which would import every command for its summary."""
        from click.shell_completion import CompletionItem

        commands = [
            CompletionItem(name, help=summary)
            for name, (_, summary) in _COMMANDS.items()
            if name.startswith(incomplete)
        ]
        return commands + click.Command.shell_complete(self, ctx, incomplete)

    def invoke(self, ctx: click.Context) -> Any:
        """The one place where failures become exit codes."""
        try:
            return super().invoke(ctx)
        except InputError as error:
            _fail(str(error), 2)
        except Locked as error:
            _fail(str(error), os.EX_TEMPFAIL)
        except KeyboardInterrupt:
            _fail("interrupted", 128 + signal.SIGINT)
        except BrokenPipeError:
            sys.exit(128 + signal.SIGPIPE)
        except MemoryError:
            _fail("out of memory", 1)
        except OSError as error:
            _fail(str(error), 1)


def _fail(message: str, code: int) -> NoReturn:
    from cfmeta.cli.terminal import printable

    with contextlib.suppress(OSError):
        click.echo(f"cfmeta: {printable(message)}", err=True)
    sys.exit(code)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="cfmeta")
def cli() -> None:
    """Which collaborative-filtering algorithm should I use on this data?"""


def main() -> None:
    os.environ.update(ONE_THREAD)
    gc.set_threshold(50_000)  # By default, collecting takes a fifth of the time that imports do.
    gc.freeze()  # This also restarts the count towards a long collection.
    _open_missing_streams()
    try:
        cli(prog_name="cfmeta")
    finally:
        gc.freeze()  # Or else Python's exit walks through every object once more.
        _abandon_dead_streams()


def _open_missing_streams() -> None:
    """A daemon may start with them closed, and the next file opened would take their place."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: PTH123, SIM115


def _abandon_dead_streams() -> None:
    """Python exits with 120, whatever happened, if its last flush fails."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
