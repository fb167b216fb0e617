"""What the study covered, and what failed."""

from collections.abc import Iterator

import pandas as pd

from cfmeta.reports.parts import Finding, Part, Results, Table
from cfmeta.reports.wording import count, listing

# Each stage's table of runs, and the column that names what ran.
RUNS = {
    "baselevel": ("runs", "algorithm"),
    "metafeatures": ("metafeature_runs", "set"),
    "metalearn": ("metalevel_runs", "learner"),
    "predictors": ("predictor_runs", "subject"),
    "ensembles": ("ensemble_runs", "subject"),
    "neighbours": ("neighbour_runs", "subject"),
}
_ENDINGS = {
    "error": "raised an error",
    "timeout": "ran out of time",
    "out_of_memory": "ran out of memory",
}


def overview(results: Results) -> str:
    families = _datasets(results)["family"]
    text = f"{count(len(families), 'dataset')} from {count(families.nunique(), 'family')}."
    if families.nunique() == len(families):
        return f"{count(len(families), 'dataset')}."
    return f"{text} A family is a group of datasets from one source, and counts once in any test."


def datasets(results: Results) -> Iterator[Part]:
    yield Table("Datasets", "Sizes are after merging repeated pairs.", _datasets(results))


def samples(results: Results, stage: str) -> Iterator[Part]:
    """The datasets of which a user-level stage saw only some users."""
    runs = results[RUNS[stage][0]].reindex(columns=["dataset", "notes"]).dropna()
    noted = runs[runs["notes"] != ""].drop_duplicates("dataset")
    for note, rows in noted.groupby("notes"):
        yield Finding(f"In the results{_where(rows)}, {str(note).replace('`', '')}.")


def failures(results: Results) -> Iterator[Part]:
    runs = [
        _runs(stage, results[name], subject)
        for stage, (name, subject) in RUNS.items()
        if len(results[name])
    ]
    if not runs:
        return
    every = pd.concat(runs)
    unfinished = every[every["status"] != "ok"]
    failed, skipped = (
        unfinished[(unfinished["status"] == "skipped") == flag] for flag in (False, True)
    )
    for stage, rows in failed.groupby("stage", sort=False):
        causes = [
            f"{listing(same['subject'].unique())} {ending!s}{_where(same)}"
            for ending, same in rows.groupby(rows["status"].replace(_ENDINGS))
        ]
        total = count(int(((every["stage"] == stage) & (every["part"] == "")).sum()), "task")
        yield Finding(
            f"In the {stage} stage, {len(rows):,} of {total} failed: {'; '.join(causes)}."
        )
    if failed.empty:
        yield Finding("Nothing failed.")
    for stage, rows in skipped.groupby("stage", sort=False):
        reasons = (
            rows["reason"].value_counts(sort=False).sort_values(ascending=False, kind="stable")
        )
        skips = rows["part"].where(rows["part"] != "", rows["subject"])
        lead = "The most common reason" if len(reasons) > 1 else "The reason"
        yield Finding(
            f"The {stage} stage skipped {listing(skips.unique())}{_where(rows)}. "
            f"{lead}: {str(reasons.index[0]).rstrip('.')}."
        )
    keys = ["stage", "status", "subject", "part", "dataset", "reason"]
    yield Table(
        "Failed and skipped",
        "A failure never becomes a score. Something is skipped where the data cannot support it.",
        unfinished.groupby(keys, sort=False).size().reset_index(name="times"),
    )


def _runs(stage: str, rows: pd.DataFrame, subject: str) -> pd.DataFrame:
    """With a `part` in the rows that tell of something left out of a task."""
    names = {subject: "subject"} | ({"design": "part"} if stage == "baselevel" else {})
    columns = ["subject", "part", "dataset", "status", "reason"]
    return rows.rename(columns=names).reindex(columns=columns, fill_value="").assign(stage=stage)


def _where(rows: pd.DataFrame) -> str:
    names = [name for name in rows["dataset"].unique() if name]
    return (
        f" on {listing(names) if len(names) < 3 else count(len(names), 'dataset')}" if names else ""
    )


def _datasets(results: Results) -> pd.DataFrame:
    """The study's own, then imported ones."""
    frames = [results["datasets"].drop(columns="fingerprint", errors="ignore")]
    if len(scores := results["mean_scores"]):
        frames.append(scores[["dataset", "family"]])
    frames = [frame for frame in frames if len(frame)] or [
        pd.DataFrame(columns=["dataset", "family"])
    ]
    return pd.concat(frames).drop_duplicates("dataset")
