"""One algorithm on one fold: tune, fit, score, measure."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from cfmeta.algorithms.base import Algorithm
from cfmeta.algorithms.search import Search, describe_edge
from cfmeta.algorithms.shared import charged_clock, latest
from cfmeta.algorithms.training import Trained, train_model
from cfmeta.datasets.dataset import Dataset
from cfmeta.errors import Diverged, InputError, Skipped
from cfmeta.evaluation.judge import Judge, Outcomes
from cfmeta.evaluation.measures.base import Measured
from cfmeta.evaluation.protocol import BY_TIME, Protocol
from cfmeta.evaluation.splits import Fold, make_fold, validation_fold
from cfmeta.jit import working_clock
from cfmeta.seeds import derive_seed

Contenders = Algorithm | Sequence[Algorithm] | Search


@dataclass(frozen=True)
class Attempt:
    """One configuration on the validation rows."""

    algorithm: Algorithm
    value: float | None
    seconds: float
    reason: str
    """Why there is no value."""


@dataclass(frozen=True)
class Tuning:
    """How an algorithm was chosen. With nothing to choose among, there are no attempts."""

    best: Algorithm
    chosen: int = 0
    attempts: list[Attempt] = field(default_factory=list)
    design: str = ""
    searched: dict[str, str] = field(default_factory=dict)
    """Each range of a search, in words."""
    edges: dict[str, str] = field(default_factory=dict)
    """See `Search.edges`."""
    notes: list[str] = field(default_factory=list)

    @property
    def seconds(self) -> float:
        return math.fsum(attempt.seconds for attempt in self.attempts)


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The results of one fit. Keys are (design, measure); the rating task's design is ""."""

    per_user: dict[tuple[str, str], Measured]
    skipped: dict[str, str]
    """The reason for each design that the data cannot support."""
    fit_seconds: float
    """CPU seconds, the search among candidates included."""
    score_seconds: float
    notes: list[str]
    chosen: int
    """The index of the candidate that was fitted."""
    tune_seconds: float
    """The search's part of `fit_seconds`."""
    outcomes: Outcomes

    @property
    def values(self) -> dict[tuple[str, str], float]:
        """The overall values. One that is undefined is absent."""
        return {key: measured.value for key, measured in self.per_user.items()}


def evaluate(
    dataset: Dataset, algorithm: Contenders, protocol: Protocol, fold: int = 0
) -> Evaluation:
    """Evaluate on fold number `fold` of one of the protocols that `by_split` gives.

    Among several algorithms, the best on validation rows from the training rows is evaluated.

    Raises:
        Skipped: The data supports no design, or the algorithm does not apply.
        Diverged: Training or scores did not stay finite.
    """
    return evaluate_with(judge_for(dataset, protocol, fold), algorithm, fold)


def evaluate_with(judge: Judge, algorithm: Contenders, fold: int = 0) -> Evaluation:
    """As `evaluate`, on any judge's fold. The number `fold` only varies the seeds."""
    return evaluate_tuned(judge, tune(judge, algorithm, fold), fold)


def evaluate_tuned(judge: Judge, tuning: Tuning, fold: int = 0) -> Evaluation:
    """Fit what `tune` chose on all training rows, and judge it."""
    trained = fit(judge, tuning.best, fold)
    start = working_clock()
    outcomes = judge.outcomes(trained)
    results = judge.measured(outcomes)
    return Evaluation(
        results,
        dict(judge.skipped),
        tuning.seconds + trained.fit_seconds,
        working_clock() - start,
        [note for note in (trained.model.note, *judge.notes, *tuning.notes) if note],
        tuning.chosen,
        tuning.seconds,
        outcomes,
    )


def fit(judge: Judge, algorithm: Algorithm, fold: int = 0) -> Trained:
    """The very model that `evaluate` judges on this fold."""
    seed = derive_seed(judge.protocol.seed, "fit", fold, type(algorithm).__name__)
    return train_model(algorithm, judge.training_rows(algorithm), seed)


def judge_for(dataset: Dataset, protocol: Protocol, fold: int = 0) -> Judge:
    """The judge of a dataset's fold. The latest fold is kept for as long as the dataset lives."""
    if protocol.by_split() != [protocol]:
        raise InputError("U1R and UAR need the uniform split; use the protocols of by_split()")
    split, seed = protocol.split, protocol.seed

    def cut() -> tuple[Fold, dict[Protocol, Judge]]:
        return make_fold(dataset, split, fold, seed), {}

    rows, judges = latest(dataset, "fold", (split, seed, fold), cut)
    if protocol not in judges:
        judges.setdefault(protocol, Judge(rows, protocol, derive_seed(seed, "designs", fold)))
    return judges[protocol]


def validation_judge(judge: Judge, fold: int = 0) -> Judge:
    """A judge of the same kind whose rows are all among `judge`'s training rows."""
    protocol = judge.protocol
    seed = derive_seed(protocol.seed, "validation", fold)
    try:
        return latest(
            judge,
            "validation",
            fold,
            lambda: Judge(validation_fold(judge.fold, protocol.split, seed), protocol, seed),
        )
    except Skipped as reason:
        raise Skipped(f"the training rows cannot be split for validation: {reason}") from None


def tune(judge: Judge, contenders: Contenders, fold: int = 0) -> Tuning:
    """Choose by the objective and the first design, on validation rows alone."""
    if isinstance(contenders, Search):
        return _search(judge, contenders, fold)
    candidates = [contenders] if isinstance(contenders, Algorithm) else list(contenders)
    if not candidates:
        raise InputError("there is no algorithm to choose from")
    if len(candidates) == 1:
        return Tuning(candidates[0])
    contest = _Contest(judge, fold)
    for candidate in candidates:
        contest.merit(candidate)
    return contest.result()


def _search(judge: Judge, search: Search, fold: int) -> Tuning:
    from cfmeta.evaluation.sampling import explore

    if judge.protocol.split.method not in BY_TIME or judge.fold.train.times is None:
        search = search.untimed()
    if not search.space:
        name = type(search.start).__name__
        return Tuning(search.start, notes=[f"{name} has nothing to tune without a split by time"])
    contest = _Contest(judge, fold)
    explore(search, contest.merit, derive_seed(judge.protocol.seed, "search", fold))
    found = contest.result()
    tried = [attempt.algorithm for attempt in found.attempts]
    edges = search.edges(found.best, tried) if len(tried) > 1 else {}
    return replace(
        found,
        searched={name: str(span) for name, span in search.space.items()},
        edges=edges,
        notes=[describe_edge(name, end, search.space[name]) for name, end in edges.items()],
    )


class _Contest:
    """Configurations on one set of validation rows, on which they can share work."""

    def __init__(self, judge: Judge, fold: int) -> None:
        name = judge.protocol.tuned_by
        self._judge, self._fold = validation_judge(judge, fold).narrowed(name), fold
        self._sign = self._judge.measures[name].sign
        self._undefined = f"{name} is undefined on the validation rows"
        self._failure: Exception = Skipped(self._undefined)
        self._attempts: list[Attempt] = []

    def merit(self, algorithm: Algorithm) -> float:
        """Higher is better, and a failure is worst."""
        start, value, reason = charged_clock(), None, self._undefined
        try:
            results = self._judge.measure(fit(self._judge, algorithm, self._fold))
        except (Diverged, Skipped) as error:
            self._failure, reason = error.with_traceback(None), str(error)
        else:
            if measured := next(iter(results.values()), None):
                value, reason = measured.value, ""
        self._attempts.append(Attempt(algorithm, value, charged_clock() - start, reason))
        return -math.inf if value is None else self._sign * value

    def result(self) -> Tuning:
        attempts = self._attempts
        merits = {k: self._sign * a.value for k, a in enumerate(attempts) if a.value is not None}
        if not merits:
            raise self._failure
        chosen = max(merits, key=merits.__getitem__)
        design = next(iter(self._judge.designs), "")
        return Tuning(attempts[chosen].algorithm, chosen, attempts, design)
