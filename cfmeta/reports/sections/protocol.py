"""The paragraph of a paper that says how the algorithms were judged."""

import json
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd

from cfmeta.algorithms.search import describe_edge
from cfmeta.evaluation.protocol import BY_TIME, TAIL, Protocol, Split, base_design
from cfmeta.metalearning.problems import matching
from cfmeta.reports.parts import Finding, Part, Passage, Results, Table
from cfmeta.reports.significance import LEVEL
from cfmeta.reports.wording import count, listing

_MOST_DATASETS = 4
_ALL = 1000
_RUN = ["dataset", "task", "algorithm", "split", "fold"]
_BY_EVENT = (*BY_TIME, "given")
_SPLITS = {
    "kfold": "We split the rows at random into {folds} folds, and test on each in turn",
    "holdout": "We test on a random {share} of the rows",
    "per-user": "We test on a random {share} of each user's rows",
    "temporal": "We cut all rows at one moment, and test on the latest {share}",
    "rolling": "We test on each of the latest {periods} periods of {length}, after training on "
    "all earlier rows",
    "leave-last-out": "We test on each user's latest item",
    "given": "We test on each dataset's own test file",
    "uniform": "We test on {share} of the rows, drawn in equal numbers from the most rated items",
}
_ONE_RELEVANT = "each relevant item is ranked among {negatives} sampled non-relevant candidates"
_DESIGNS = {
    "AR": "each user's ranking holds all of their candidates",
    "UAR": "each user's ranking holds all tested items that they have not seen",
    "TR": "each user's ranking holds only their own test items",
    "1R": _ONE_RELEVANT,
    "U1R": _ONE_RELEVANT,
    "P1R": _ONE_RELEVANT + " of its own popularity group, one of {popularity_groups}",
}


def parts(results: Results) -> Iterator[Part]:
    if (runs := results["runs"]).empty:
        return
    runs = runs[runs["status"] == "ok"].reindex(columns=runs.columns.union(["tuned"]))
    for task, own in runs.groupby("task"):
        if protocols := [each for each in results.protocols if each.task == task]:
            sentences = [
                *_data(results, own),
                *_splits(protocols),
                *_judging(protocols, matching(results["folds"], task=task)),
                *_tuning(protocols[0], own, results["tuning"]),
                *_tests(results, str(task)),
            ]
            yield Passage(f"Protocol: {task}", " ".join(sentences))
    yield from _edges(results["tuning"], runs)
    keys = ["task", "algorithm", "base", "parameters"]
    if (tuned := runs["tuned"].notna()).any():
        runs = runs.assign(dataset=runs["dataset"].where(tuned, "all"))
        keys.insert(2, "dataset")
    yield Table(
        "Parameters",
        "Each algorithm's parameters, and in how many fits. A tuned one has a row for each choice.",
        runs.groupby(keys).size().reset_index(name="fits"),
    )


def _data(results: Results, runs: pd.DataFrame) -> Iterator[str]:
    datasets = results["datasets"][results["datasets"]["dataset"].isin(runs["dataset"])]
    where = listing(
        f"{row['dataset']} ({row['users']:,} users, {row['items']:,} items, "
        f"{row['interactions']:,} interactions)"
        for row in datasets.to_dict("records")
    )
    if len(datasets) > _MOST_DATASETS:
        sources = count(datasets["family"].nunique(), "source")
        where = f"{count(len(datasets), 'dataset')} from {sources}"
    yield f"We compare {count(runs['algorithm'].nunique(), 'algorithm')} on {where}."
    cores = pd.Series(results.cores, dtype=object).filter(datasets["dataset"])
    for (users, items), same in cores.groupby(cores):
        sides = ("users", users, "items"), ("items", items, "users")
        kept = [f"the {side} with at least {least} {of}" for side, least, of in sides if least > 1]
        yield f"In {listing(same.index)}, we keep only {listing(kept)}."


def _splits(protocols: list[Protocol]) -> Iterator[str]:
    for protocol in protocols:
        split = protocol.split
        text = _SPLITS[split.method].format(**_split_words(split))
        if protocol is not protocols[0]:
            text = f"For {listing(protocol.designs, _ALL)}, w{text[1:]}"
        repeats = f", {split.repeats} times with fresh seeds" * (split.repeats > 1)
        yield f"{text}{repeats} (seed {protocol.seed})."
        if split.method in _BY_EVENT:
            fate = "kept" if split.seen_again == "allow" else "dropped"
            yield f"Test pairs that also occur in training are {fate}."


def _split_words(split: Split) -> dict[str, Any]:
    length = "the time that the latest tenth of the rows took"
    if split.horizon:
        length = f"{split.horizon / 86_400:g} days"
    return dict(split) | {"share": f"{100 * split.test_share:g}%", "length": length}


def _judging(protocols: list[Protocol], folds: pd.DataFrame) -> Iterator[str]:
    first, options = protocols[0], protocols[0].ranking
    measures = listing(first.measures, _ALL)
    mean = ", as the mean over folds" * (first.fold_count > 1)
    if first.task == "rating":
        yield (
            f"We report {measures} over all test ratings{mean}. The training mean stands in where "
            "a model cannot predict."
        )
        return
    yield from _thresholds(folds)
    pool = "all items" if options.candidates == "all" else "the items with a test row"
    again = first.split.seen_again == "allow" and first.split.method in _BY_EVENT
    own = "including" if again else "less"
    yield f"A user's candidates are {pool}, {own} that user's training items."
    designs = [design for protocol in protocols for design in protocol.designs]
    for base in dict.fromkeys(map(base_design, designs)):
        yield f"Under the {base} design, {_DESIGNS[base].format(**dict(options))}."
    for design in designs:
        if design.endswith(TAIL):
            yield f"{design} drops the most popular tenth of the items from tests and candidates."
    if thinned := [design for design in designs if design.endswith("%")]:
        yield f"The percentage of test rows kept at random is given in {listing(thinned, _ALL)}."
    sample = options.max_test_users
    who = f"a sample of at most {sample:,} users" if sample else "the users"
    yield (
        "Items that a model cannot score come last, by popularity, and ties are broken at random. "
        f"We report {measures} over {who} with a relevant test item{mean}."
    )


def _thresholds(folds: pd.DataFrame) -> Iterator[str]:
    if folds.empty:
        return
    least = folds.groupby("dataset")[["least_positive", "least_relevant"]].min()
    rules: dict[str, list[str]] = {}
    for dataset, positive, relevant in least.itertuples():
        rule = f"ratings of {positive:g} or more are positive in training and relevant in testing"
        if pd.isna(positive):
            rule = "every interaction is positive in training and relevant in testing"
        elif relevant != positive:
            rule = rule.replace(" and relevant", f", and those of {relevant:g} or more relevant")
        rules.setdefault(rule, []).append(dataset)
    for rule, datasets in rules.items():
        text = f"in {listing(datasets)}, {rule}" if len(rules) > 1 else rule
        yield f"{text[0].upper()}{text[1:]}."


def _tuning(protocol: Protocol, runs: pd.DataFrame, trials: pd.DataFrame) -> Iterator[str]:
    elsewhere = runs["base"] == "imported"
    if names := listing(runs.loc[elsewhere, "algorithm"].unique(), _ALL):
        yield f"The rankings of {names} are made by other software, and judged in the same way."
    runs = runs[~elsewhere]
    if (tuned := runs.dropna(subset="tuned")).empty:
        yield "The other algorithms are not tuned." if names else "No parameter is tuned."
        return
    yield (
        f"Tuning optimises {protocol.tuned_by} on validation rows, which are apart from the test "
        "rows, and refits the best configuration on all training rows."
    )
    for name, own in tuned.groupby("algorithm"):
        # Times add ranges on some datasets only.
        tried = json.loads(max(own["tuned"], key=len))
        if isinstance(tried, dict):
            keys = list(tried)
            size = matching(trials, task=protocol.task, algorithm=name)["trial"].max() + 1
            ranges = "; ".join(f"{key}: {span}" for key, span in tried.items())
            how = f"from Optuna's TPE sampler ({ranges})"
        else:
            keys, size = list(tried[0]), len(tried)
            values = {key: dict.fromkeys(_shown(each[key]) for each in tried) for key in keys}
            how = "(" + "; ".join(f"{key} in {{{', '.join(values[key])}}}" for key in keys) + ")"
        choices = own["parameters"].map(partial(_choice, keys))
        groups = list(choices.groupby(own["dataset"]))
        if len(groups) > _MOST_DATASETS:
            groups = [("all datasets together", choices)]
        chosen = "; ".join(
            f"{usual} on {dataset}"
            + f" (in {(same == usual).sum()} of {len(same)} folds)" * (len(same) > 1)
            for dataset, same in groups
            for usual in same.mode()[:1]
        )
        yield f"{name} tries {count(size, 'configuration')} {how}, and chooses {chosen}."
    if len(fixed := runs.loc[runs["tuned"].isna(), "algorithm"].unique()):
        yield f"We do not tune {listing(fixed, _ALL)}."


def _edges(trials: pd.DataFrame, runs: pd.DataFrame) -> Iterator[Finding]:
    """Where a wider range might have done better."""
    if trials.empty:
        return
    chosen = trials[trials["chosen"]].merge(runs[[*_RUN, "tuned"]], on=_RUN)
    for (task, name), own in chosen.groupby(["task", "algorithm"]):
        edges = Counter(
            describe_edge(parameter, end, json.loads(ranges)[parameter])
            for ends, ranges in own[["edges", "tuned"]].dropna().itertuples(index=False)
            for parameter, end in json.loads(ends).items()
        )
        if edges:
            found = "; ".join(f"{e}, in {n} of {count(len(own), 'fit')}" for e, n in edges.items())
            yield Finding(f"For {name!s} ({task!s}), {found}. A wider range may do better.")


def _choice(keys: list[str], parameters: str) -> str:
    return ", ".join(
        f"{key} = {_shown(json.loads(parameters).get(key, 'its default'))}" for key in keys
    )


def _shown(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def _tests(results: Results, task: str) -> Iterator[str]:
    if len(matching(results["comparisons"], task=task)):
        focus = results.focus_of(task)
        yield (
            f"On each dataset we test {focus or 'the best algorithm'} against each other one by a "
            "two-sided t-test, paired over users' mean scores, with Holm's correction for "
            f"{'their number' if focus else 'all pairs'}, at the {LEVEL:.0%} level."
        )
