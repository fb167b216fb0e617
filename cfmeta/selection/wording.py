"""An answer in plain words, for the terminal and for the report page alike."""

from collections.abc import Iterator
from datetime import UTC, datetime

from cfmeta.selection.answer import Recommendation
from cfmeta.selection.backtests import Period
from cfmeta.selection.comparison import Baseline

_RULES = {
    "Trending": "recent best-sellers",
    "BuyAgain": "buy it again",
    "MP": "all-time best-sellers",
    "GA": "the mean rating",
    "UIB": "user and item averages",
}
# Times outside 1973 to 2100 are more likely to be mere numbers that order the rows.
_DATES = (1e8, 4.1e9)
_DAY = 86_400


def stem(name: str) -> str:
    """An algorithm's name without its parameters, which can fill several lines."""
    base, bracket, _ = name.partition("(")
    # A tuned EASE must not pass for the plain one. An answer has only one Mix.
    return f"{base}(...)" if bracket and base != "Mix" else base


def rule_name(baseline: Baseline) -> str:
    return _RULES[baseline.algorithm.partition("-")[0]]


def lift_text(baseline: Baseline) -> str:
    if baseline.lift is None:
        return "undefined"
    return f"{baseline.lift:.3f} ({baseline.lift_low:.3f} to {baseline.lift_high:.3f})"


def dates(period: Period, horizon: float) -> str:
    if not _is_dated(period):
        return f"{period.start:.12g} to {period.end:.12g}"
    form = "%Y-%m-%d" if horizon >= 4 * _DAY or not period.end % _DAY else "%Y-%m-%d %H:%M"
    ends = (f"{datetime.fromtimestamp(t, UTC):{form}}" for t in (period.start, period.end))
    return " to ".join(dict.fromkeys(ends))


def question_lines(answer: Recommendation) -> Iterator[str]:
    """What was asked: the split and why, the periods, who is judged, and what counts."""
    what = "ratings" if answer.task == "rating" else "lists"
    if not answer.horizon:
        yield f"Judging {what} on a random split, since {answer.split_reason}."
    else:
        # Without periods, nothing says whether the times are dates.
        span = f"next {_duration(answer.horizon, answer.periods) if answer.periods else 'period'}"
        yield f"Judging {what} for the {span} by backtests, since {answer.split_reason}."
    if answer.periods and answer.horizon:
        latest = answer.periods[-1]
        yield f"Periods: {'; '.join(dates(period, answer.horizon) for period in answer.periods)}."
        yield (
            f"Scores are of returning users: {latest.users:,} in the latest period, where "
            f"{latest.new_users:.0%} of the users and {latest.new_items:.0%} of the items were new."
        )
    if answer.task == "ranking":
        repeats = "Repeats count" if answer.repeats else "A user's own items are left out"
        yield f"{repeats}; {answer.positive_rows}."


def _is_dated(period: Period) -> bool:
    return _DATES[0] <= period.start and period.end <= _DATES[1]


def _duration(seconds: float, periods: list[Period]) -> str:
    if not all(map(_is_dated, periods)):
        return f"{float(f'{seconds:.4g}'):,.12g} units of time"
    units = (("days", _DAY), ("hours", 3600), ("minutes", 60))
    unit, length = next((each for each in units if seconds >= 2 * each[1]), ("seconds", 1))
    return f"{round(seconds / length, 1 if seconds < 10 * length else 0):g} {unit}"
