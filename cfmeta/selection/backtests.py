"""Training up to a cut and judging the period after it, for several cuts in a row."""

import contextlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from cfmeta.algorithms.mix.algorithm import Mix
from cfmeta.algorithms.mix.model import draw_lessons
from cfmeta.algorithms.mix.signals import Panel
from cfmeta.algorithms.mix.softmax import Lesson
from cfmeta.algorithms.shared import charged_clock
from cfmeta.algorithms.training import Trained, fits_at_once, train_model
from cfmeta.algorithms.variants import Variant
from cfmeta.datasets.dataset import Dataset
from cfmeta.errors import Diverged, Skipped
from cfmeta.evaluation.judge import Judge
from cfmeta.evaluation.positives import least_positive, rows_from
from cfmeta.evaluation.protocol import EVALUATION_VERSION, Protocol, RankingOptions, Split
from cfmeta.evaluation.splits import Fold, make_fold
from cfmeta.selection.comparison import Round
from cfmeta.selection.question import Question
from cfmeta.threads import map_each

BACKTEST_VERSION = f"1 on {EVALUATION_VERSION}"
"""Raise this whenever the same algorithms would get other scores."""
MOST_USERS = 4000
"""Of the returning users of a period, lists are judged for at most this many."""


@dataclass(frozen=True)
class Period:
    start: float
    end: float
    """The times of its first and its last event."""
    users: int
    """Those who came back with something to predict, of whom at most `MOST_USERS` are judged."""
    new_users: float
    """The share of its users whom training had not seen."""
    new_items: float
    new_item_events: float
    """The share of its pairs of user and item whose item training had not seen."""
    scores: dict[str, float] = field(default_factory=dict)


@dataclass(eq=False)
class Backtest:
    """The results so far, which stay valid if the work is abandoned."""

    dataset: Dataset
    question: Question
    seed: int
    measures: tuple[str, ...] = ()
    """Further ones than the question's."""
    done: dict[int, tuple[Period, Round]] = field(default_factory=dict)
    """By age: 0 is the latest period."""
    failures: dict[str, str] = field(default_factory=dict)
    lessons: dict[int, list[Lesson]] = field(default_factory=dict)
    """What a mix learns from each period."""

    def run(
        self,
        variants: Sequence[Variant],
        ages: Sequence[int],
        on_step: Callable[[float, str], None] = lambda share, text: None,
    ) -> None:
        """Judge in order of time, so that a mix learns from the periods before, as it does live.

        The members of a mix must be among the variants, whose fits it then shares.
        """
        mix = next((v.candidates[0] for v in variants if isinstance(v.candidates[0], Mix)), None)
        cuts = range(max(ages) + (mix.periods if mix else 0), min(ages) - 1, -1)
        for step, age in enumerate(cuts):
            on_step(step / len(cuts), f"backtest {step + 1} of {len(cuts)}")
            with contextlib.suppress(Skipped):
                self._run_period(age, variants if age in ages else (), mix)

    def _run_period(self, age: int, variants: Sequence[Variant], mix: Mix | None) -> None:
        whole, judge = self._cut(age)
        results = Round(judge.fold.train.user_counts)
        singles = [each for each in variants if not isinstance(each.candidates[0], Mix)]
        fitted = self._judge_singles(singles, judge, results, mix.parts if mix else ())
        if mix:
            rows, start = judge.training_rows(mix), charged_clock()
            if variants:
                members = {name: fitted[name].model for name in mix.parts if name in fitted}
                panel = Panel.of(rows.compact.rows, members, self.question.repeats)
                earlier = [self.lessons.get(age + 1 + back, []) for back in range(mix.periods)]
                model = mix.blend(
                    panel, earlier if any(earlier) else mix.lessons(panel.train, self.seed)
                )
                fits = charged_clock() - start + sum(each.fit_seconds for each in fitted.values())
                [name] = (variant.name for variant in variants if variant.candidates[0] is mix)
                results.record(name, judge, Trained.of(model, rows, fits * (1 + mix.periods)))
            else:
                panel = mix.panel(rows.compact.rows, self.seed)
            if age:
                later = rows_from(whole.test, least_positive(whole.train, self.question.positives))
                self.lessons[age] = draw_lessons(
                    panel, rows.compact, later, mix.max_users, self.seed
                )
        if variants:
            scores = {name: each.value for name, each in results.of(self.question.measure).items()}
            self.done[age] = self._describe(whole, judge, scores), results

    def _judge_singles(
        self, variants: Sequence[Variant], judge: Judge, results: Round, kept: Collection[str]
    ) -> dict[str, Trained]:
        """Side by side, but recorded in their order. Returns the fits of those to be `kept`."""

        def attempt(variant: Variant) -> tuple[Round, Trained | None] | str:
            algorithm, own = variant.candidates[0], Round(results.profile_sizes)
            try:
                trained = train_model(algorithm, judge.training_rows(algorithm), self.seed)
                own.record(variant.name, judge, trained)
            except (Skipped, Diverged, MemoryError) as reason:
                return str(reason) or "out of memory"
            return own, trained if variant.name in kept else None

        at_once = fits_at_once([each.candidates[0] for each in variants], judge.fold.train)
        # The rules come first, and being quick, they fill the gaps best if they start last.
        outcomes, fitted = map_each(attempt, variants[::-1], at_once)[::-1], {}
        for variant, outcome in zip(variants, outcomes, strict=True):
            if isinstance(outcome, str):
                self.failures[variant.name] = outcome
                continue
            results.include(outcome[0])
            if outcome[1]:
                fitted[variant.name] = outcome[1]
        return fitted

    def _cut(self, age: int) -> tuple[Fold, Judge]:
        """A period with all its users, and the judge of those who came back."""
        question = self.question
        split = Split(
            method="rolling",
            periods=age + 1,
            horizon=question.horizon,
            seen_again="allow" if question.repeats else "drop",
        )
        whole = make_fold(self.dataset, split, 0, self.seed)
        returning = whole.test.take(whole.train.user_counts[whole.test.users] > 0)
        protocol = Protocol(
            task=question.task,
            measures=(question.measure, *self.measures),
            ranking=RankingOptions(positives=question.positives, max_test_users=MOST_USERS),
        )
        return whole, Judge(replace(whole, test=returning), protocol, self.seed)

    def _describe(self, whole: Fold, judge: Judge, scores: dict[str, float]) -> Period:
        train, test, returning = whole.train, whole.test, judge.fold.test
        if self.question.task == "ranking":
            returning = rows_from(returning, least_positive(train, self.question.positives))
        times = np.asarray(test.events.times)
        return Period(
            float(times.min()),
            float(times.max()),
            int(np.count_nonzero(returning.user_counts)),
            float(np.mean(train.user_counts[test.user_counts > 0] == 0)),
            float(np.mean(train.item_counts[test.item_counts > 0] == 0)),
            float(np.mean(train.item_counts[test.items] == 0)),
            scores,
        )
