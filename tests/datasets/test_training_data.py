"""The events, links and cut that training rows carry."""

from dataclasses import replace

import numpy as np
import pytest

from cfmeta.datasets.interactions import Events
from cfmeta.evaluation.protocol import Split
from cfmeta.evaluation.splits import make_fold
from tests.synthetic import dataset_of


def random_log(seed):
    random = np.random.default_rng(seed)
    users, items, times = random.integers(0, [[12], [9], [50]], (3, 150))
    order = np.lexsort((times, items, users))
    users, items = users[order].astype(np.int32), items[order].astype(np.int32)
    values = random.integers(1, 4, 150) * 1.0
    return Events(users, items, values, 14, 10, "log", times[order] * 1.0)


def listed(rows):
    return list(zip(rows.users, rows.items, rows.times, rows.values, strict=True))


@pytest.mark.parametrize("seed", range(3))
def test_events_follow_their_pairs(seed):
    log = random_log(seed)
    pairs = log.merged()
    kept = pairs.take((pairs.values > 3) & (pairs.users != 2) & (pairs.items != 4))
    chosen = set(zip(kept.users, kept.items, strict=True))
    expected = [event for event in listed(log) if event[:2] in chosen]
    assert listed(kept.events) == expected
    users, items = kept.compact.user_codes, kept.compact.item_codes
    assert listed(kept.compact.rows.events) == [(users[u], items[i], *x) for u, i, *x in expected]
    some = kept.of_users(np.array([5, 2, 0, 5]))
    assert listed(some.events) == [
        (code, *event[1:])
        for code, user in enumerate([5, 2, 0, 5])
        for event in expected
        if event[0] == user
    ]
    assert some.cut == kept.cut == max(event[2] for event in expected)


@pytest.mark.parametrize("method", ["temporal", "kfold", "leave-last-out"])
def test_a_fold_knows_its_cut_its_links_and_no_test_event(method):
    log, links = random_log(0), np.array([[0, 1], [1, 13], [3, 2]], np.int32)
    dataset = replace(dataset_of(log.merged()), events=log, links=links)
    fold = make_fold(dataset, Split(method=method, seen_again="allow"), 0, 0)
    train = fold.train.compact.rows
    assert len(train.events) + len(fold.test.events) == len(log)
    assert train.links.tolist() == [[0, 1], [3, 2]]
    if method == "temporal":
        assert train.events.times.max() < train.cut == fold.test.events.times.min()
    else:
        assert train.cut == train.events.times.max()


def test_without_times_there_is_no_cut():
    assert replace(random_log(0), times=None).merged().cut is None
