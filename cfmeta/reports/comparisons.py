"""One algorithm against its rivals on each dataset, paired over users."""

import math
from typing import Any

import numpy as np
import pandas as pd

from cfmeta.arrays import Floats
from cfmeta.reports.parts import Results
from cfmeta.reports.significance import holm, t_test

CASE = ["dataset", "task", "design", "measure"]


def compare_users(results: Results) -> pd.DataFrame:
    """The rows of `comparisons`, from `user_scores`. A user counts once, by their mean over folds.

    Without a focus, each case's best algorithm takes its place. That one was picked on the very
    rows that test it, so the correction is then for all pairs.
    """
    scores, rows = results["user_scores"], list[dict[str, Any]]()
    if scores.empty:
        return pd.DataFrame(rows)
    places = scores.groupby(CASE, observed=True).indices
    algorithms, users = (pd.Categorical(scores[name]) for name in ("algorithm", "user"))
    values = scores["value"].to_numpy()
    for case, means in results["own_scores"].query("not failed").groupby(CASE):
        if case not in places:
            continue
        own = np.asarray(places[case])
        labels = dict(zip(CASE, case, strict=True))
        wide = _user_means(algorithms[own], users.codes[own], values[own])
        merits = means.set_index("algorithm")["value"] * (means["higher_is_better"].iloc[0] - 0.5)
        focus = results.focus_of(str(labels["task"]))
        subject = focus or merits.idxmax()
        rivals = [name for name in merits.index if name != subject and name in wide]
        if subject not in wide or subject not in merits or not rivals:
            continue
        differences = np.column_stack([wide[subject] - wide[name] for name in rivals])
        test = t_test(differences)
        columns = {
            "rival": rivals,
            "difference": test.pop("mean"),
            **test,
            "p_adjusted": holm(test["p"], untested=0 if focus else math.comb(len(rivals), 2)),
            "users": np.isfinite(differences).sum(axis=0),
        }
        rows += [
            {**labels, "algorithm": subject, **dict(zip(columns, row, strict=True))}
            for row in zip(*columns.values(), strict=True)
        ]
    return pd.DataFrame(rows)


def _user_means(algorithms: Any, users: Any, values: Floats) -> dict[Any, Floats]:
    """For each algorithm, a value for every user of any of them."""
    (rows, names), (columns, distinct) = pd.factorize(algorithms), pd.factorize(users)
    cells, size = rows * len(distinct) + columns, len(names) * len(distinct)
    counts = np.bincount(cells, minlength=size)
    means = np.bincount(cells, values, size) / np.where(counts, counts, np.nan)
    return dict(zip(names, means.reshape(len(names), -1), strict=True))
