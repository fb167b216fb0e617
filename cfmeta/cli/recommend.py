"""`cfmeta recommend`."""

import json
import shlex
import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cfmeta.cli.reader_flags import reader_flags
from cfmeta.cli.terminal import printable

if TYPE_CHECKING:
    from cfmeta.datasets.options import ReadOptions
    from cfmeta.selection.answer import Candidate, Recommendation

_ROWS_SHOWN = 5


@click.command("recommend")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--task", type=click.Choice(["ranking", "rating"]), help="[default: ranking]")
@click.option("--measure", metavar="NAME", help="[default: NDCG@10, or RMSE for ratings]")
@click.option("--split", type=click.Choice(["random", "temporal"]), default="random")
@click.option("--budget", metavar="TIME", help="Such as 60s or 5m; 0 uses the prior alone.")
@click.option(
    "--knowledge",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Learn from this results folder, and choose among its algorithms.",
)
@click.option("--leave-out", multiple=True, metavar="FAMILY", help="Ignore these known datasets.")
@click.option("--seed", type=int, default=1)
@click.option("--all", "show_all", is_flag=True, help="Show every candidate.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@reader_flags
def command(
    file: Path,
    budget: str | None,
    show_all: bool,
    as_json: bool,
    options: "ReadOptions",
    **asked: Any,
) -> None:
    """Rank algorithms for the dataset in FILE."""
    from cfmeta.cli.progress import log_to_stderr, share_bar
    from cfmeta.selection.worker import probe_pool
    from cfmeta.settings import parse_seconds

    log_to_stderr(quiet=False)
    is_zero = budget is not None and budget.rstrip("smh ").strip("0.") == "" and "0" in budget
    seconds = None if budget is None else 0.0 if is_zero else parse_seconds(budget)
    if asked["knowledge"]:
        from cfmeta import plugins

        plugins.search_in(Path.cwd())
    with probe_pool(seconds) as pool, share_bar("reading") as show:
        from cfmeta.selection.recommend import recommend  # Slow, and the worker loads meanwhile.

        answer = recommend(
            file,
            budget=seconds,
            options=options,
            pool=pool,
            on_probe=lambda share, leader: show(share, f"probing; {leader} leads"),
            **asked,
        )
    if as_json:
        click.echo(json.dumps(asdict(answer), indent=2))
    else:
        next_command = _predict_line(file, answer, options)
        for line in _lines(answer, len(answer.ranking) if show_all else _ROWS_SHOWN, next_command):
            click.echo(printable(line))
    sys.exit(130 if answer.interrupted else 0)


def _lines(answer: "Recommendation", count: int, next_command: str) -> Iterator[str]:
    ending = "until interrupted" if answer.interrupted else f"in {answer.seconds:.1f} s"
    yield f"Best of {len(answer.ranking)} for {answer.task} by {answer.measure}, {ending}:"
    yield ""
    rows = [["algorithm", answer.measure, "90% interval", "evidence", "training", "parameters"]]
    rows += map(_cells, answer.ranking[:count])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  " + "  ".join(map(str.ljust, row, widths)).rstrip()
    yield ""
    if answer.tied:
        more = f" and {len(answer.tied) - 4} more" if len(answer.tied) > 4 else ""
        yield f"Cannot be told apart from the first: {', '.join(answer.tied[:4])}{more}."
        if answer.ranking[0].evidence != "measured":
            yield f"A --budget above {answer.budget:.0f}s would measure more, and may settle it."
    similar = (f"{known['dataset']} (best: {known['best']})" for known in answer.similar)
    yield f"Most similar: {', '.join(similar)}."
    yield from (f"Note: {note}." for note in answer.notes)
    yield from (f"Warning: {warning}." for warning in answer.warnings)
    yield f"Next: {next_command}"


def _cells(candidate: "Candidate") -> list[str]:
    if candidate.failure:
        return [candidate.algorithm, "", "", "failed", "", candidate.failure]
    seconds = candidate.training_seconds
    return [
        candidate.algorithm,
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


def _predict_line(file: Path, answer: "Recommendation", options: "ReadOptions") -> str:
    from cfmeta.algorithms.variants import group_variants

    best = answer.ranking[0]
    in_portfolio = any(
        (variant.name, variant.definition.get("parameters")) == (best.algorithm, best.parameters)
        for task in ("ranking", "rating")
        for variant in group_variants("portfolio", task)
    )
    words = [
        "cfmeta",
        "predict",
        f"./{file}" if str(file).startswith("-") and str(file) != "-" else str(file),
    ]
    words += ["--algorithm", best.algorithm if in_portfolio else best.base]
    if not in_portfolio:
        words += [f"--parameter={assignment}" for assignment in _changed_parameters(best)]
    words += _as_flags(options)
    is_rating = answer.task == "rating"
    words += ["--pairs", "PAIRS.csv", "-o", "predicted.csv"] if is_rating else ["-o", "top-10.csv"]
    return shlex.join(words)


def _as_flags(options: "ReadOptions") -> Iterator[str]:
    for name, value in options.model_dump(exclude_defaults=True).items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            yield f"--{flag}" if value else f"--no-{flag}"
        else:
            yield from (f"--{flag}={v}" for v in (value if isinstance(value, tuple) else [value]))
