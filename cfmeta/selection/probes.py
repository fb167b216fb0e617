"""A probe: one algorithm on one split, of all the data or of a sample of its users."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from cfmeta.algorithms.base import Size, TaskName
from cfmeta.algorithms.shared import shared
from cfmeta.algorithms.variants import Variant, candidates_from
from cfmeta.datasets.dataset import Dataset
from cfmeta.evaluation.judge import Judge
from cfmeta.evaluation.protocol import (
    EVALUATION_VERSION,
    Positives,
    Protocol,
    RankingOptions,
    Split,
)
from cfmeta.evaluation.splits import Fold, make_fold
from cfmeta.evaluation.trial import evaluate_with
from cfmeta.jit import working_clock
from cfmeta.runner.task import Input, Task
from cfmeta.seeds import derive_seed

PROBE_VERSION = f"1 on {EVALUATION_VERSION}"

FOLDS = 5
MOST_TEST_USERS = 30_000
# A sample of users keeps most items, and so by itself does not make EASE or SLIM cheap.
_MOST_ITEMS = {1: 3_000, 2: 1_500, 3: 1_000}
_LEAST_ROWS = 5_000
_LEAST_USERS = 50


class Sample(NamedTuple):
    """Which rows a probe trains and tests on."""

    level: int
    """Each level keeps a quarter of the users of the one before; 0 is all the data."""
    fold: int

    @property
    def share(self) -> float:
        return 0.25**self.level

    @property
    def most_items(self) -> float:
        return _MOST_ITEMS.get(self.level, np.inf)

    def size(self, users: float, items: float, rows: float, task: str) -> Size:
        """Of this sample of a dataset."""
        items = min(items, self.most_items) if task == "ranking" else items
        return Size(max(round(users * self.share), 1), int(items), max(round(rows * self.share), 1))


SAMPLES = (*(Sample(0, fold) for fold in range(FOLDS)), *(Sample(n, 0) for n in _MOST_ITEMS))


def possible_samples(users: float, rows: float, folds: int = FOLDS) -> list[Sample]:
    """The samples that are large enough to say something."""
    return [
        sample
        for sample in SAMPLES
        if sample.fold < folds
        and (sample.level == 0 or min(rows / _LEAST_ROWS, users / _LEAST_USERS) * sample.share >= 1)
    ]


def probe_protocol(
    task: TaskName,
    measures: tuple[str, ...],
    split: Split,
    seed: int,
    positives: Positives = "liked",
) -> Protocol:
    ranking = RankingOptions(positives=positives, max_test_users=MOST_TEST_USERS)
    return Protocol(task=task, split=split, measures=measures, ranking=ranking, seed=seed)


def probe_task(
    labels: dict[str, Any],
    dataset: Input,
    variant: Variant,
    protocol: Protocol,
    sample: Sample,
    **scheduling: Any,
) -> Task:
    settings = {"algorithm": variant.definition, "protocol": protocol.model_dump(mode="json")}
    parameters = settings | sample._asdict()
    function = f"{__name__}:run_probe"
    scheduling["preload"] = ("cfmeta.evaluation.trial", type(variant.candidates[0]).__module__)
    return Task(labels, function, PROBE_VERSION, parameters, {"dataset": dataset}, **scheduling)


def run_probe(
    dataset: Dataset, algorithm: dict[str, Any], protocol: dict[str, Any], level: int, fold: int
) -> dict[str, Any]:
    """The task. `spent` is the CPU time that it really took, splitting included."""
    [candidate] = candidates_from(algorithm)
    start = working_clock()
    judge = sample_judge(dataset, Protocol.model_validate(protocol), Sample(level, fold))
    evaluation = evaluate_with(judge, candidate, fold)
    return {
        "values": {measure: value for (_, measure), value in evaluation.values.items()},
        "fit_seconds": evaluation.fit_seconds,
        "score_seconds": evaluation.score_seconds,
        "spent": working_clock() - start,
    }


def sample_judge(dataset: Dataset, protocol: Protocol, sample: Sample) -> Judge:
    """The latest two are kept, with the work that algorithms share on them."""

    def lay_out() -> Judge:
        data = _sample_users(dataset, sample.share, protocol.seed) if sample.level else dataset
        fold = make_fold(data, protocol.split, sample.fold, protocol.seed)
        if protocol.task == "ranking" and sample.most_items < fold.train.n_items:
            fold = _keep_popular_items(fold, int(sample.most_items))
        return Judge(fold, protocol, derive_seed(protocol.seed, "designs", sample.fold))

    return shared(dataset, (protocol, sample), lay_out, shelf="probes")


def _sample_users(dataset: Dataset, share: float, seed: int) -> Dataset:
    """Whole profiles. With one seed, a smaller sample lies within a larger one."""
    events = dataset.events
    lots = np.random.default_rng(derive_seed(seed, "users")).permutation(events.n_users)
    kept = lots < share * events.n_users
    return replace(dataset, events=events.take(np.flatnonzero(kept[events.users])))


def _keep_popular_items(fold: Fold, count: int) -> Fold:
    """Popularity is that of the training rows. The other items stop being candidates."""
    popular = fold.train.most_popular_items(count)
    codes = np.full(fold.train.n_items, -1, np.int32)
    codes[popular] = np.arange(count)
    kept = (rows.take(codes[rows.items] >= 0) for rows in (fold.train, fold.test))
    train, test = (replace(rows, items=codes[rows.items], n_items=count) for rows in kept)
    return Fold(train, test)
