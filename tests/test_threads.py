import threading

import pytest

from cfmeta.algorithms.shared import latest, shared
from cfmeta.threads import Tally, map_blocks, thread_count, use_threads


class Owner:
    pass


@pytest.mark.parametrize("count", [1, 2, 5])
def test_blocks_and_their_order_do_not_depend_on_the_threads(count):
    with use_threads(count):
        blocks = map_blocks(lambda block: (block.start, block.stop), 10, 4)
        assert map_blocks(str, 0, 4) == []
    assert blocks == [(0, 4), (4, 8), (8, 10)]


def test_blocks_run_at_once_and_maps_inside_them_do_not():
    everyone = threading.Barrier(3, timeout=30)
    with use_threads(3):
        assert map_blocks(lambda _: (everyone.wait(), thread_count())[1], 3, 1) == [1, 1, 1]
        assert thread_count() == 3
    assert thread_count() == 1


def test_the_first_failure_is_raised():
    with use_threads(2), pytest.raises(IndexError, match=r"^3$"):
        map_blocks(lambda block: block.start < 3 or fail(block.start), 100, 1)


def fail(number):
    raise IndexError(number)


def test_a_block_tallies_its_own_seconds_and_the_caller_all():
    tally, both = Tally(), threading.Barrier(2, timeout=30)

    def work(block):
        tally.add(block.stop)
        both.wait()
        return tally.seconds

    with use_threads(2):
        assert map_blocks(work, 2, 1) == [1, 2]
    assert tally.seconds == 3


def test_threads_share_one_computation():
    owner, calls, everyone = Owner(), [], threading.Barrier(4, timeout=30)

    def ask(_):
        everyone.wait()
        return shared(owner, "key", lambda: calls.append(sum(range(10**6))) or object())

    with use_threads(4):
        assert len(set(map_blocks(ask, 4, 1))) == len(calls) == 1


def test_a_shelf_keeps_its_latest_results_and_no_failure():
    owner = Owner()
    with pytest.raises(IndexError):
        latest(owner, "a", 1, lambda: fail(0))
    first = latest(owner, "a", 1, object)
    latest(owner, "b", 2, object)
    assert latest(owner, "a", 1, object) is first
    latest(owner, "a", 2, object)
    assert latest(owner, "a", 1, object) is not first
