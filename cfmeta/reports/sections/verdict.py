"""Whether selection beats the baseline, in sentences."""

from collections.abc import Iterator, Sequence

import pandas as pd

from cfmeta.reports.sections.trials import BASELINE, Trial, method_name
from cfmeta.reports.significance import FEWEST_UNITS, LEVEL
from cfmeta.reports.wording import count, fixed, listing, p_value, sentence

_BASELINE = f"{BASELINE}, the average ranking, which ignores the dataset"
_AIMS = {"tau": "order of algorithms", "hit": "best algorithm"}


def verdict(main: Trial, others: Sequence[Trial]) -> str:
    """On the main trial; the others are of the same task."""
    tau = main.baseline_mean("tau")
    if pd.isna(tau):
        parts = ["The algorithms tie on every dataset, so there is no order to predict."]
    elif len(main.selectors) == 0:
        parts = [f"Only baselines ran. Kendall's tau is {fixed(tau)} for {_BASELINE}."]
    else:
        parts = [*_outcome(main), *_best(main), *_stronger_baseline(main), *_families(main, others)]
    return " ".join([sentence(f"{main.spelt}, {main.leaving}"), *parts])


def _outcome(trial: Trial) -> Iterator[str]:
    gains = trial.gains(trial.criterion)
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
        f"{name} predicts the {_AIMS[trial.criterion]} with a {trial.criterion_name} of "
        f"{_against_baseline(trial, best)} for {_BASELINE}."
    )
    if trial.criterion == "tau" and not trial.means("tau")[best] > 0:
        yield "That is no better than chance, which gives 0."
    gain = trial.gains(trial.criterion).loc[best]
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


def _stronger_baseline(trial: Trial) -> Iterator[str]:
    """Beating AVG means little where something else that ignores the dataset does so too."""
    means = trial.means(trial.criterion).drop(trial.selectors)
    if means.empty or not means.max() > trial.baseline_mean(trial.criterion) + 0.005:
        return
    values, strongest = trial.values(trial.criterion), int(means.argmax())
    rival = values[means.index[[strongest]]].iloc[:, 0]
    gains = trial.units.tests(values[trial.selectors].sub(rival, axis=0))
    ahead = int(((gains["p"] < LEVEL) & (gains["mean"] > 0)).sum())
    yield (
        f"Another baseline, {method_name(means.index[strongest])}, reaches a "
        f"{trial.criterion_name} of {fixed(means.max())}, which "
        f"{count(ahead, 'method') if ahead else 'no method'} beat significantly."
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
                f"With the dataset's own family left in training, its {other.criterion_name} is "
                f"{_against_baseline(other, main.selectors[0])}."
            )


def _against_baseline(trial: Trial, method: tuple[str, str]) -> str:
    own, baseline = trial.means(trial.criterion)[method], trial.baseline_mean(trial.criterion)
    return f"{fixed(own)}, against {fixed(baseline)}"
