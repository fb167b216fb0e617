"""Whether selection beats the baseline, in sentences."""

from collections.abc import Iterator, Sequence

import pandas as pd

from cfmeta.reports.sections.trials import BASELINE, Trial, method_name
from cfmeta.reports.significance import FEWEST_UNITS, LEVEL
from cfmeta.reports.wording import count, fixed, listing, p_value, sentence

_BASELINE = f"{BASELINE}, the average ranking, which ignores the dataset"


def verdict(main: Trial, others: Sequence[Trial]) -> str:
    """On the main trial; the others are of the same task."""
    tau = main.baseline_mean("tau")
    if pd.isna(tau):
        parts = ["The algorithms tie on every dataset, so there is no order to predict."]
    elif len(main.selectors) == 0:
        parts = [f"Only baselines ran. Kendall's tau is {fixed(tau)} for {_BASELINE}."]
    else:
        parts = [*_outcome(main), *_best(main), *_families(main, others)]
    return " ".join([sentence(f"{main.name}, {main.leaving}"), *parts])


def _outcome(trial: Trial) -> Iterator[str]:
    gains = trial.gains("tau")
    clear = gains[gains["p"] < LEVEL]
    ahead, behind = clear.index[clear["mean"] > 0], clear.index[clear["mean"] < 0]
    if len(ahead):
        yield (
            f"Selection beats the baseline significantly with {len(ahead)} of "
            f"{count(len(gains), 'method')}: {listing(map(method_name, ahead))}."
        )
    elif gains["mean"].max() > 1e-9:
        yield "Selection does not beat the baseline significantly."
    else:
        yield "Selection does not beat the baseline."
    if len(behind):
        yield f"It is significantly worse with {count(len(behind), 'method')}."
    if len(trial.units) < FEWEST_UNITS:
        yield f"With {trial.units}, no gain could be significant."


def _best(trial: Trial) -> Iterator[str]:
    best, tried = trial.selectors[0], len(trial.selectors)
    name = f"The best of {tried}, {method_name(best)}," if tried > 1 else method_name(best)
    yield (
        f"{name} predicts the order of algorithms with a Kendall's tau of "
        f"{fixed(trial.means('tau')[best])}, against {fixed(trial.baseline_mean('tau'))} for "
        f"{_BASELINE}."
    )
    gain = trial.gains("tau").loc[best]
    if pd.notna(gain["low"]):
        yield (
            f"The gain's 95% interval over {trial.units} is {fixed(gain['low'], sign='+')} to "
            f"{fixed(gain['high'], sign='+')}, and {p_value(gain['p'])}"
            + (f" after allowing for the {tried} methods tried." if tried > 1 else ".")
        )
    regrets = trial.means("regret")
    rivals = [f"{fixed(trial.baseline_mean('regret'))} for {BASELINE}"] + [
        f"{fixed(regrets['', name])} for {name}"
        for name in trial.runs.loc[trial.runs["base"] == "single-best", "learner"].unique()
        if ("", name) in regrets
    ]
    yield (
        f"Its first pick has a regret of {fixed(regrets[best])} (0 is the best algorithm and 1 "
        f"the worst), against {listing(rivals)}."
    )


def _families(main: Trial, others: Sequence[Trial]) -> Iterator[str]:
    families = main.rows.groupby("dataset")["family"].first()
    if families.is_unique:
        return
    if "family" not in main.validation:
        yield "Each dataset's own family stayed in training, so expect less on a new source."
    for other in others:
        if other.name == main.name and main.selectors[0] in other.selectors:
            yield (
                "With the dataset's own family left in training, its tau is "
                f"{fixed(other.means('tau')[main.selectors[0]])} against "
                f"{fixed(other.baseline_mean('tau'))}."
            )
