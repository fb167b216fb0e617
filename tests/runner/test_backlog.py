import heapq
import itertools
import random

import pytest
from running import numbers, task

from cfmeta.runner.backlog import Backlog


def simulate(tasks, workers):
    """Each worker's tasks, if all take as long as guessed."""
    backlog, lanes = Backlog(tasks), [[] for _ in range(workers)]
    free = [(0.0, worker) for worker in range(workers)]
    while backlog:
        now, worker = heapq.heappop(free)
        lane = lanes[worker]
        lane.append(backlog.take(lane[-1] if lane else None, workers))
        heapq.heappush(free, (now + lane[-1].seconds, worker))
    return lanes


def study(generator, datasets, folds):
    algorithms = [generator.lognormvariate(0, 2) for _ in range(8)]
    sizes = [generator.lognormvariate(0, 1.5) for _ in range(datasets)]
    return [
        task("echo", numbers(d), guess=size * cost, group=f"{d} {fold}", fold=fold, cost=cost)
        for d, size in enumerate(sizes)
        for fold in range(folds)
        for cost in algorithms
    ]


def test_longest_first():
    [lane] = simulate([task("echo", guess=guess, index=guess) for guess in (2, 9, 1, 5)], 1)
    assert [each.seconds for each in lane] == [9, 5, 2, 1]


@pytest.mark.parametrize("workers", [2, 4, 16])
def test_every_task_runs_once_and_the_load_is_balanced(workers):
    generator = random.Random(workers)
    for _ in range(30):
        tasks = study(generator, generator.randint(1, 20), generator.randint(1, 5))
        lanes = simulate(tasks, workers)
        assert sorted(t.key for lane in lanes for t in lane) == sorted(t.key for t in tasks)
        seconds = [each.seconds for each in tasks]
        ideal = max(sum(seconds) / workers, *seconds)
        # Past the ideal only by what strictly longest-first may lose to indivisible tasks.
        strict = [0.0] * workers
        for each in sorted(seconds, reverse=True):
            heapq.heapreplace(strict, strict[0] + each)
        assert max(sum(t.seconds for t in lane) for lane in lanes) <= max(strict) + 0.1 * ideal


def test_workers_seldom_change_group_or_input():
    lanes = simulate(study(random.Random(0), datasets=40, folds=5), workers=2)

    def stays(key):
        return sum(len(list(itertools.groupby(lane, key))) for lane in lanes)

    assert stays(lambda each: each.group) <= 1.1 * 40 * 5
    assert stays(lambda each: each.input_keys) <= 2 * 40


def test_a_smaller_task_fills_the_room_that_a_longer_one_exceeds():
    large, small = task("echo", guess=9, size=100, a=1), task("echo", guess=1, size=10, a=2)
    backlog = Backlog([small, large])
    assert [backlog.take(None, 2, room) for room in (50, 50, 100)] == [small, None, large]
