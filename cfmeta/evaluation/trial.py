"""One algorithm on one fold: tune, fit, score, measure."""

from collections.abc import Sequence
from dataclasses import dataclass

from cfmeta.algorithms.base import Algorithm
from cfmeta.algorithms.shared import charged_clock, latest
from cfmeta.algorithms.training import Trained, train_model
from cfmeta.datasets.dataset import Dataset
from cfmeta.errors import Diverged, InputError, Skipped
from cfmeta.evaluation.judge import Judge, Outcomes
from cfmeta.evaluation.measures.base import Measured
from cfmeta.evaluation.protocol import Protocol
from cfmeta.evaluation.splits import Fold, make_fold, validation_fold
from cfmeta.jit import working_clock
from cfmeta.seeds import derive_seed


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
    dataset: Dataset, algorithm: Algorithm | Sequence[Algorithm], protocol: Protocol, fold: int = 0
) -> Evaluation:
    """Evaluate on fold number `fold` of one of the protocols that `by_split` gives.

    Among several algorithms, the best on validation rows from the training rows is evaluated.

    Raises:
        Skipped: The data supports no design, or the algorithm does not apply.
        Diverged: Training or scores did not stay finite.
    """
    return evaluate_with(judge_for(dataset, protocol, fold), algorithm, fold)


def evaluate_with(
    judge: Judge, algorithm: Algorithm | Sequence[Algorithm], fold: int = 0
) -> Evaluation:
    """As `evaluate`, on any judge's fold. The number `fold` only varies the seeds."""
    candidates = [algorithm] if isinstance(algorithm, Algorithm) else list(algorithm)
    if not candidates:
        raise InputError("there is no algorithm to choose from")
    chosen, search_seconds = _tune(judge, candidates, fold) if len(candidates) > 1 else (0, 0.0)
    trained = fit(judge, candidates[chosen], fold)
    start = working_clock()
    outcomes = judge.outcomes(trained)
    results = judge.measured(outcomes)
    return Evaluation(
        results,
        dict(judge.skipped),
        search_seconds + trained.fit_seconds,
        working_clock() - start,
        [note for note in (trained.model.note, *judge.notes) if note],
        chosen,
        search_seconds,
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


def _tune(judge: Judge, candidates: list[Algorithm], fold: int) -> tuple[int, float]:
    """The best candidate by the objective and first design, and the seconds of the search."""
    name = judge.protocol.tuned_by
    validation = validation_judge(judge, fold).narrowed(name)
    sign = 1 if validation.measures[name].higher_is_better else -1
    start = charged_clock()
    merits: dict[int, float] = {}
    failure: Exception = Skipped(f"{name} is undefined on the validation rows")
    for index, candidate in enumerate(candidates):
        try:
            results = validation.measure(fit(validation, candidate, fold))
        except (Diverged, Skipped) as error:
            failure = error.with_traceback(None)
            continue
        if measured := next(iter(results.values()), None):
            merits[index] = sign * measured.value
    if not merits:
        raise failure
    return max(merits, key=merits.__getitem__), charged_clock() - start
