import contextvars
import signal
import threading
import time

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from cfmeta.algorithms.shared import latest, shared
from cfmeta.threads import Tally, cpu_seconds, map_blocks, map_each, thread_count, use_threads


class Owner:
    pass


@pytest.mark.parametrize("count", [1, 2, 5])
def test_blocks_and_their_order_do_not_depend_on_the_threads(count):
    with use_threads(count):
        blocks = map_blocks(lambda block: (block.start, block.stop), 10, 4)
        assert map_blocks(str, 0, 4) == []
    assert blocks == [(0, 4), (4, 8), (8, 10)]


def test_blocks_run_at_once():
    everyone = threading.Barrier(3, timeout=30)
    with use_threads(3):
        assert sorted(map_blocks(lambda _: everyone.wait(), 3, 1)) == [0, 1, 2]
    assert thread_count() == 1


@pytest.mark.parametrize("by_caller", [True, False])
def test_a_thread_with_nothing_left_helps_inside_the_other_call(by_caller):
    both, caller = threading.Barrier(2, timeout=30), threading.current_thread()

    def task(_):
        both.wait()
        is_long = (threading.current_thread() is caller) == by_caller
        return sorted(map_each(lambda _: both.wait(), "ab")) if is_long else []

    with use_threads(2):
        assert sorted(map_each(task, "ab")) == [[], [0, 1]]


@pytest.mark.parametrize(("count", "at_once"), [(2, None), (8, 2), (8, 1), (3, 5)])
def test_maps_inside_maps_and_locks_keep_to_their_limits(count, at_once):
    owner, running, counts, threads = Owner(), set(), [], set()

    def total(numbers):
        threads.add(threading.current_thread())
        time.sleep(0)
        return sum(map_each(total, [numbers[::2], numbers[1::2]])) if numbers[1:] else numbers[0]

    def task(number):
        running.add(number)
        counts.append(len(running))
        result = shared(owner, number // 3, lambda: total(range(40)), kept=9) + total(range(number))
        running.remove(number)
        return result

    with use_threads(count):
        results = map_each(task, range(1, 25), at_once)
    assert results == [780 + n * (n - 1) // 2 for n in range(1, 25)]
    assert len(threads) <= count
    assert max(counts) <= (at_once or count)


def test_ctrl_c_waits_for_no_other_thread_and_stops_it_at_its_next_map():
    both, release, ended = threading.Barrier(2, timeout=30), threading.Event(), threading.Event()

    def task(_):
        both.wait()
        if threading.current_thread() is threading.main_thread():
            signal.default_int_handler(signal.SIGINT, None)
        release.wait(30)
        try:
            map_each(str, "a")
        except TimeoutError:
            ended.set()

    with use_threads(2), pytest.raises(KeyboardInterrupt):
        map_each(task, "ab")
    release.set()
    assert ended.wait(30)


def test_a_call_is_charged_for_the_maps_inside_it_on_any_thread(monkeypatch):
    clocks, everyone = threading.local(), threading.Barrier(4, timeout=30)
    monkeypatch.setattr(time, "thread_time", lambda: getattr(clocks, "now", 0))

    def spend(seconds):
        everyone.wait()
        clocks.now = time.thread_time() + seconds

    def task(amounts):
        start = cpu_seconds()
        map_each(spend, amounts)
        return cpu_seconds() - start

    with use_threads(4):
        assert map_each(task, [(1, 2), (40, 80)]) == [3, 120]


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


def test_overlapping_uses_hold_blas_to_one_thread_until_the_last_ends():
    def blas_threads():
        return min(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")

    # Each context stands for a thread, such as a web server's or one past its budget.
    uses = [(contextvars.Context(), use_threads(1)) for _ in range(2)]
    with threadpool_limits(2, "blas"):
        for context, use in uses:
            context.run(use.__enter__)
        counts = []
        for context, use in uses:
            context.run(use.__exit__, None, None, None)
            counts.append(blas_threads())
    assert counts == [1, 2]
