"""Judging any number of models, or other scorers, on one fold."""

import copy

import numpy as np

from cfmeta.algorithms.base import Algorithm
from cfmeta.algorithms.training import Trained
from cfmeta.datasets.interactions import Interactions
from cfmeta.errors import InputError, Skipped
from cfmeta.evaluation.designs import RankingDesign, RankingFold, lay_out
from cfmeta.evaluation.measures import find_measure
from cfmeta.evaluation.measures.base import Measured, Predictions, Rankings
from cfmeta.evaluation.positives import describe_positives
from cfmeta.evaluation.protocol import Protocol
from cfmeta.evaluation.scorer import Scorer, Scores
from cfmeta.evaluation.splits import Fold

Outcomes = dict[str, Predictions | Rankings]
"""By design."""


class Judge:
    """A fold with its designs laid out, so that every scorer is asked the same questions.

    The protocol's split is not consulted: the fold may come from anywhere, as long as no pair
    is on both of its sides without `seen_again`. Raises `Skipped` if no design is possible.
    """

    def __init__(self, fold: Fold, protocol: Protocol, seed: int = 0) -> None:
        if len({(rows.n_users, rows.n_items) for rows in (fold.train, fold.test)}) > 1:
            raise InputError("a fold's training and test rows need the same `shape`")
        self.fold, self.protocol = fold, protocol
        self.measures = {name: find_measure(name) for name in (*protocol.measures, "coverage")}
        self.designs: dict[str, RankingDesign] = {}
        self.skipped: dict[str, str] = {}
        self._ranking = RankingFold(fold, protocol.ranking, seed)
        if not len(fold.train) or not len(fold.test):
            raise Skipped("a fold needs both training and test rows")
        if protocol.task == "ranking":
            self._lay_out_designs()
        elif fold.train.feedback != "explicit":
            raise Skipped(
                f"the rating task needs ratings, and the feedback is {fold.train.feedback}"
            )

    def _lay_out_designs(self) -> None:
        for name in self.protocol.designs:
            try:
                self.designs[name] = lay_out(name, self._ranking)
            except Skipped as reason:
                self.skipped[name] = str(reason)
        if not self.designs:
            raise Skipped("; ".join(dict.fromkeys(self.skipped.values())))

    @property
    def notes(self) -> list[str]:
        """What a reader of any result on this fold should know."""
        notes = [design.note for design in self.designs.values()]
        if self.designs:
            notes.insert(0, describe_positives(self.fold.train, self.protocol.ranking.positives))
        if partial := [
            name
            for name, measure in self.measures.items()
            if not all(design.has(measure) for design in self.designs.values())
        ]:
            notes.append(f"only AR and UAR measure {', '.join(partial)}")
        if self.fold.dropped:
            notes.append(f"test pairs dropped because they are in training: {self.fold.dropped}")
        return [note for note in notes if note]

    @property
    def positives(self) -> Interactions:
        return self._ranking.positives

    @property
    def judged_rows(self) -> Interactions:
        """The test rows; for ranking, the relevant ones."""
        return self._ranking.relevant if self.designs else self.fold.test

    def narrowed(self, measure: str) -> "Judge":
        """The same judge, with this one measure and the first design that has it."""
        narrow = copy.copy(self)
        narrow.measures = {measure: find_measure(measure)}
        suited = [
            design for design in self.designs.values() if design.has(narrow.measures[measure])
        ]
        narrow.designs = {design.name: design for design in suited[:1]}
        return narrow

    def training_rows(self, algorithm: Algorithm) -> Interactions:
        """The same object for all algorithms of a task, so that they can share work on it."""
        if algorithm.task == "rating":
            return self.fold.train
        if self.protocol.task == "rating":
            raise Skipped(f"{type(algorithm).__name__} ranks items and predicts no ratings")
        return self.positives

    def measure(self, scores: Scores) -> dict[tuple[str, str], Measured]:
        """Every measure that is defined, by design and name."""
        return self.measured(self.outcomes(scores))

    def outcomes(self, scores: Scores) -> Outcomes:
        """The predictions, or each design's rankings."""
        if self.protocol.task == "rating":
            if not isinstance(scores, Trained):
                raise TypeError("the rating task needs a trained model")
            return {"": predict_ratings(scores, self.fold.test)}
        ranked = [measure for measure in self.measures.values() if measure.task == "ranking"]
        depth = max((measure.k for measure in ranked if not measure.needs_lists), default=0)
        length = max((measure.k for measure in ranked if measure.needs_lists), default=0)
        return {
            name: design.rank(Scorer(scores, self.fold.train), depth, length)
            for name, design in self.designs.items()
        }

    def measured(self, outcomes: Outcomes) -> dict[tuple[str, str], Measured]:
        results = {
            (design, name): measure(outcome)
            for design, outcome in outcomes.items()
            for name, measure in self.measures.items()
            if not measure.needs_lists or getattr(outcome, "lists", None) is not None
        }
        return {key: result for key, result in results.items() if np.isfinite(result.value)}


def predict_ratings(trained: Trained, rows: Interactions) -> Predictions:
    """A rating for every row: the training mean stands in where the model has none."""
    known = trained.train.values
    scores = Scorer(trained, rows).pairs(rows.users, rows.items)
    scored = ~np.isnan(scores)
    # In float32, like the scores, so that a model of the mean stays constant.
    predicted = np.where(scored, scores, np.float32(known.mean())).astype(np.float64)
    lowest, highest = float(known.min()), float(known.max())
    clipped = predicted.clip(lowest, highest) if trained.model.clipped else predicted
    return Predictions(
        rows.users, rows.values, predicted, clipped, scored * 1.0, highest - lowest, rows.items
    )
