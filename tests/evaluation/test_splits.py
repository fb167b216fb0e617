from dataclasses import replace

import numpy as np
import pytest

from cfmeta.datasets.interactions import Events, Interactions
from cfmeta.datasets.reading import read_dataset
from cfmeta.errors import Skipped
from cfmeta.evaluation.protocol import Split
from cfmeta.evaluation.splits import make_fold, uniform_sizes, validation_fold
from tests.synthetic import dataset_of, random_ratings, shop_log

ROWS = random_ratings()
DATASET = dataset_of(ROWS)


def table(rows):
    return dict(zip(zip(rows.users, rows.items, strict=True), rows.values, strict=True))


def events(*rows, feedback="log"):
    """From (user, item, value, time)."""
    users, items, values, times = np.array(sorted(rows, key=lambda r: (r[0], r[1], r[3]))).T
    return Events(
        users.astype("i4"), items.astype("i4"), values * 1.0, 60, 40, feedback, times * 1.0
    )


def dataset(*rows, feedback="log", test=None):
    return replace(DATASET, events=events(*rows, feedback=feedback), test=test)


def test_kfold_tests_every_row_once_in_each_repeat():
    split = Split(folds=4, repeats=2)
    folds = [make_fold(DATASET, split, index, 1) for index in range(split.fold_count)]
    for repeat in (folds[:4], folds[4:]):
        assert sorted(pair for fold in repeat for pair in table(fold.test)) == list(table(ROWS))
        assert np.ptp([len(fold.test) for fold in repeat]) <= 1
    assert table(folds[0].test) != table(folds[4].test)


@pytest.mark.parametrize("method", ["kfold", "holdout", "uniform", "temporal", "leave-last-out"])
def test_the_sides_partition_the_rows_and_validation_stays_within_training(method):
    timed = replace(ROWS, times=np.random.default_rng(0).integers(0, 50, len(ROWS)) * 1.0)
    split = Split(method=method)
    fold = make_fold(dataset_of(timed), split, 0, 1)
    for part, whole in ((fold, ROWS), (validation_fold(fold, split, 2), fold.train)):
        assert table(part.train) | table(part.test) == table(whole)
        assert len(part.train) + len(part.test) == len(whole)


def test_a_holdout_follows_its_share_and_its_seed():
    split = Split(method="holdout", test_share=0.3)
    first, again, other = (table(make_fold(DATASET, split, 0, seed).test) for seed in (1, 1, 2))
    assert len(first) == round(0.3 * len(ROWS))
    assert first == again != other


def test_random_splits_merge_repeated_pairs_first():
    data = dataset(*[(0, item, 1, time) for item in range(4) for time in range(3)])
    fold = make_fold(data, Split(folds=2), 0, 0)
    assert fold.train.values.tolist() == fold.test.values.tolist() == [3, 3]


LOG = [(0, 0, 1, 1), (0, 0, 1, 2), (1, 1, 1, 3), (0, 0, 1, 7), (1, 2, 1, 8), (1, 2, 1, 9)]


def test_no_later_count_reaches_training():
    fold = make_fold(dataset(*LOG), Split(method="temporal", test_share=0.5), 0, 0)
    assert table(fold.train) == {(0, 0): 2, (1, 1): 1}
    assert (table(fold.test), fold.dropped, fold.seen_again) == ({(1, 2): 2}, 1, False)


def test_pairs_seen_again_can_be_kept():
    split = Split(method="temporal", test_share=0.5, seen_again="allow")
    fold = make_fold(dataset(*LOG), split, 0, 0)
    assert (table(fold.test), fold.dropped, fold.seen_again) == ({(0, 0): 1, (1, 2): 2}, 0, True)


def test_simultaneous_rows_stay_on_one_side_of_the_cut():
    times = [1, 1, 1, 1, 1, 1, 1, 2, 2, 2]
    data = dataset(*[(0, item, 1, time) for item, time in enumerate(times)])
    assert make_fold(data, Split(method="temporal"), 0, 0).test.items.tolist() == [7, 8, 9]


def test_leave_last_out_keeps_a_lone_item_in_training():
    data = dataset((0, 5, 1, 1), (0, 2, 1, 9), (0, 7, 1, 3), (1, 3, 1, 4), (1, 3, 1, 4))
    fold = make_fold(data, Split(method="leave-last-out"), 0, 0)
    assert table(fold.test) == {(0, 2): 1}
    assert table(fold.train) == {(0, 5): 1, (0, 7): 1, (1, 3): 2}


def test_leave_last_out_draws_among_tied_items():
    data = dataset(*[(user, item, 1, min(item, 1)) for user in range(60) for item in range(4)])
    test = make_fold(data, Split(method="leave-last-out"), 0, 0).test
    assert test.users.tolist() == list(range(60))
    assert test.item_counts[0] == 0
    assert test.item_counts[1:4].min() > 8


def test_a_given_test_pair_that_is_in_training_is_dropped():
    test = events((0, 0, 2, 0), (0, 1, 3, 0), feedback="explicit")
    data = dataset((0, 0, 5, 0), feedback="explicit", test=test)
    fold = make_fold(data, Split(method="given"), 0, 0)
    assert (table(fold.train), table(fold.test), fold.dropped) == ({(0, 0): 5}, {(0, 1): 3}, 1)


def test_the_uniform_split_tests_the_top_items_equally():
    # 0.8 × n × ζ is 40, 56, 24, 9.6, 1.6 against 0.2 × 99.
    assert uniform_sizes(np.array([10, 35, 1, 50, 3]), Split()) == (3, 8)
    assert uniform_sizes(np.array([35]), Split()) == (1, 28)
    tested, each = uniform_sizes(ROWS.item_counts, Split())
    counts = make_fold(DATASET, Split(method="uniform"), 0, 0).test.item_counts
    assert counts[counts > 0].tolist() == [each] * tested
    assert ROWS.item_counts[counts > 0].min() >= ROWS.item_counts[counts == 0].max(initial=0)


SINGLETONS = dataset_of(Interactions.from_codes(np.arange(4), np.arange(4)))


@pytest.mark.parametrize(
    ("data", "split", "reason"),
    [
        (DATASET, Split(method="given"), "test file"),
        (DATASET, Split(method="temporal"), "time"),
        (dataset((0, 0, 1, 5), (0, 1, 1, 5)), Split(method="temporal"), "same time"),
        (dataset((0, 0, 1, 5), (0, 0, 1, 6)), Split(method="temporal"), "seen_again"),
        (dataset((0, 0, 1, 5), (1, 0, 1, 6)), Split(method="leave-last-out"), "no test rows"),
        (SINGLETONS, Split(folds=5), "too few"),
        (SINGLETONS, Split(method="uniform"), "too few"),
        (SINGLETONS, Split(method="holdout", test_share=0.99), "no training rows"),
    ],
)
def test_a_split_that_the_data_cannot_support_is_skipped(data, split, reason):
    with pytest.raises(Skipped, match=reason):
        make_fold(data, split, 0, 0)


def test_the_per_user_holdout_tests_a_share_of_each_users_rows():
    sizes = [1, 2, 3, 7, 8, 10, 40]
    rows = [(user, item, 1, 0) for user, size in enumerate(sizes) for item in range(size)]
    data, split = dataset(*rows), Split(method="per-user", repeats=200)
    folds = [make_fold(data, split, repeat, 0) for repeat in range(split.repeats)]
    for fold in folds[:3]:
        assert list(fold.test.user_counts[:7]) == [0, 1, 1, 1, 2, 2, 8]
        assert sorted([*table(fold.train), *table(fold.test)]) == [row[:2] for row in rows]
    drawn = np.concatenate([fold.test.items[fold.test.users == 5] for fold in folds])
    assert np.bincount(drawn) == pytest.approx([40] * 10, abs=4 * np.sqrt(200 * 0.2 * 0.8))
    inner = validation_fold(folds[0], split, 0)
    assert list(inner.test.user_counts[:7]) == [0, 0, 1, 1, 1, 2, 6]


def test_rolling_tests_each_period_after_all_that_came_before():
    log = shop_log(days=30)
    dataset, split = read_dataset(log), Split(method="rolling", periods=3, horizon="4d")
    days = (log["timestamp"] - log["timestamp"].min()) // 86_400
    for index, first in enumerate((18, 22, 26)):
        fold = make_fold(dataset, split, index, seed=0)
        assert len(fold.train) == (days < first).sum()
        assert len(fold.test) == days.between(first, first + 3).sum()
        inner = validation_fold(fold, split, seed=0)
        assert len(inner.test) == days.between(first - 4, first - 1).sum()
    with pytest.raises(Skipped, match="shorten the horizon"):
        make_fold(dataset, Split(method="rolling", horizon="15d"), 0, seed=0)
