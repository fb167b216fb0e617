"""`cfmeta recommend`."""

import contextlib
import json
import re
import shlex
import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cfmeta.cli.reader_flags import reader_flags
from cfmeta.cli.terminal import printable
from cfmeta.errors import InputError

if TYPE_CHECKING:
    from cfmeta.datasets.options import ReadOptions
    from cfmeta.selection.answer import Candidate, Recommendation

_ROWS_SHOWN = 5


@click.command("recommend")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--task", type=click.Choice(["ranking", "rating"]), help="[default: ranking]")
@click.option("--measure", metavar="NAME", help="[default: NDCG@10, or RMSE for ratings]")
@click.option(
    "--split",
    type=click.Choice(["auto", "temporal", "random"]),
    default="auto",
    help="[default: temporal, if the data has times and users who come back]",
)
@click.option("--horizon", metavar="TIME", help="How long lists must last, such as 28d.")
@click.option(
    "--repeats",
    type=click.Choice(["auto", "allow", "exclude"]),
    default="auto",
    help="Whether users' own items are candidates. [default: if users repeat]",
)
@click.option(
    "--positives", default="liked", help="The ratings to rank by: liked, all or a least one."
)
@click.option("--single", is_flag=True, help="Leave Mix and RatingMix out.")
@click.option("--budget", metavar="TIME", help="Such as 60s or 5m; 0 uses the prior alone.")
@click.option(
    "--knowledge",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Learn from this results folder, and choose among its algorithms.",
)
@click.option("--leave-out", multiple=True, metavar="FAMILY", help="Ignore these known datasets.")
@click.option("--seed", type=int, default=1)
@click.option("-j", "--jobs", type=click.IntRange(min=1), help="[default: every core]")
@click.option(
    "--report", type=click.Path(dir_okay=False, path_type=Path), help="Write an HTML page."
)
@click.option("--save", type=click.Path(path_type=Path), help="Train the pick, into this folder.")
@click.option("-q", "--quiet", is_flag=True, help="Log only warnings.")
@click.option("--all", "show_all", is_flag=True, help="Show every candidate.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@reader_flags
def command(
    file: Path,
    budget: str | None,
    positives: str,
    report: Path | None,
    quiet: bool,
    show_all: bool,
    as_json: bool,
    options: "ReadOptions",
    **asked: Any,
) -> None:
    """Rank algorithms for the dataset in FILE."""
    from cfmeta import plugins
    from cfmeta.atomic import write_atomically
    from cfmeta.cli.export import check_target
    from cfmeta.cli.progress import log_to_stderr, share_bar
    from cfmeta.datasets.files import parts_of
    from cfmeta.selection.recommend import recommend
    from cfmeta.settings import parse_seconds
    from cfmeta.stages.config.yaml_file import plain_value

    log_to_stderr(quiet=quiet)
    is_zero = budget is not None and budget.rstrip("smh ").strip("0.") == "" and "0" in budget
    seconds = None if budget is None else 0.0 if is_zero else parse_seconds(budget)
    if report:
        if report.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"{report}: the report must end in .html")
        check_target(report, list(parts_of(file)))
    if asked["knowledge"]:
        plugins.search_in(Path.cwd())
    with share_bar("reading") as show:
        asked |= {"budget": seconds, "positives": plain_value(positives), "on_probe": show}
        answer = recommend(file, options=options, **asked)
    if report:
        from cfmeta.selection.page import answer_page

        write_atomically(report.resolve(), answer_page(answer, file.name))
    if as_json:
        click.echo(
            json.dumps({k: v for k, v in asdict(answer).items() if k != "options"}, indent=2)
        )
    else:
        next_command = _predict_line(file, answer, None if answer.interrupted else asked["save"])
        for line in _lines(answer, answer.ranking if show_all else _leaders(answer), next_command):
            click.echo(printable(line))
    sys.exit(130 if answer.interrupted else 0)


def _leaders(answer: "Recommendation") -> "list[Candidate]":
    """The first few, without the half-lives of a rule that lost to another."""
    best = {baseline.algorithm for baseline in answer.baselines}
    rules = {each.base for each in answer.ranking if each.algorithm in best}
    return [c for c in answer.ranking if c.algorithm in best or c.base not in rules][:_ROWS_SHOWN]


def _lines(answer: "Recommendation", shown: "list[Candidate]", next_command: str) -> Iterator[str]:
    from cfmeta.selection.wording import lift_text, question_lines, rule_name, stem

    yield from question_lines(answer)
    ending = "until interrupted" if answer.interrupted else f"in {answer.seconds:.1f} s"
    yield f"Best of {len(answer.ranking)} for {answer.task} by {answer.measure}, {ending}:"
    heads = ["algorithm", answer.measure, "90% interval", "evidence", "training", "parameters"]
    yield from _aligned([heads, *map(_cells, shown)])
    if answer.baselines:
        rows = [["baseline", answer.measure, "lift (90% interval)", ""]]
        rows += (
            [b.algorithm, f"{b.estimate:.4f}", lift_text(b), rule_name(b)] for b in answer.baselines
        )
        yield from _aligned(rows)
    yield ""
    if answer.tied:
        more = f" and {len(answer.tied) - 4} more" if len(answer.tied) > 4 else ""
        names = ", ".join(map(stem, answer.tied[:4]))
        yield f"Cannot be told apart from the first: {names}{more}."
        if answer.ranking[0].evidence != "measured":
            yield f"A --budget above {answer.budget:.0f}s would measure more, and may settle it."
    similar = (f"{known['dataset']} (best: {known['best']})" for known in answer.similar)
    yield f"Most similar: {', '.join(similar)}."
    yield from (f"Note: {note}." for note in answer.notes)
    yield from (f"Warning: {warning}." for warning in answer.warnings)
    yield f"Next: {next_command}"


def _aligned(rows: list[list[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    yield ""
    for row in rows:
        yield "  " + "  ".join(map(str.ljust, row, widths)).rstrip()


def _cells(candidate: "Candidate") -> list[str]:
    from cfmeta.selection.wording import stem

    if candidate.failure:
        return [stem(candidate.algorithm), "", "", "failed", "", candidate.failure]
    seconds = candidate.training_seconds
    return [
        stem(candidate.algorithm),
        f"{candidate.estimate:.4f}",
        f"{candidate.low:.4f} to {candidate.high:.4f}",
        candidate.evidence,
        f"{seconds:.2g} s" if seconds < 10 else f"{seconds:.0f} s",
        " ".join(_changed_parameters(candidate)) or "defaults",
    ]


def _changed_parameters(candidate: "Candidate") -> list[str]:
    from cfmeta.algorithms.lookup import build_algorithm

    algorithm = build_algorithm(candidate.base, candidate.parameters)
    changed = algorithm.model_dump(mode="json", exclude_defaults=True)
    return [
        f"{name}={value if isinstance(value, str) else json.dumps(value).removesuffix('.0')}"
        for name, value in changed.items()
    ]


def _predict_line(file: Path, answer: "Recommendation", model: Path | None) -> str:
    words = ["--model", str(model)] if model else _training_words(file, answer)
    is_rating = answer.task == "rating"
    words += ["--pairs", "PAIRS.csv", "-o", "predicted.csv"] if is_rating else ["-o", "top-10.csv"]
    return shlex.join(["cfmeta", "predict", *words])


def _training_words(file: Path, answer: "Recommendation") -> list[str]:
    from cfmeta.algorithms.variants import variant_named

    best, named = answer.ranking[0], None
    # A name from the user's own study means nothing here.
    with contextlib.suppress(ValueError):
        named = variant_named(best.algorithm).definition["parameters"]
    words = [f"./{file}" if re.match("-.", str(file)) else str(file)]
    words += ["--algorithm", best.algorithm if named == best.parameters else best.base]
    if named != best.parameters:
        words += [f"--parameter={assignment}" for assignment in _changed_parameters(best)]
    if answer.task == "ranking" and answer.repeats != answer.usually_repeats:
        words += ["--repeats", "allow" if answer.repeats else "exclude"]
    words += [] if answer.positives == "liked" else ["--positives", str(answer.positives)]
    words += [] if answer.seed == 1 else ["--seed", str(answer.seed)]
    return [*words, *_as_flags(answer.options)]


def _as_flags(options: "ReadOptions") -> Iterator[str]:
    for name, value in options.model_dump(exclude_defaults=True).items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            yield f"--{flag}" if value else f"--no-{flag}"
        else:
            yield from (f"--{flag}={v}" for v in (value if isinstance(value, tuple) else [value]))
