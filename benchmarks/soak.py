"""Stops a small study at seeded moments, and checks that the next run finishes it unharmed.

Usage: python -m benchmarks.soak [--points 50] [--seed 0]. Needs Linux.
"""

import argparse
import contextlib
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import pyarrow.parquet as pq

HOW = ("kill -9", "kill -9 of every process", "Ctrl-C", "SIGTERM", "full disk")
# Before the command has installed its handlers, the signal itself ends it.
_EXIT_CODES = {
    "kill -9": {-9},
    "kill -9 of every process": {-9},
    "Ctrl-C": {130, -2},
    "SIGTERM": {143, -15},
    "full disk": {1},
}
_MARK = "CFMETA_SOAK_RESULTS"
_CONFIG = """\
datasets: [{path: data}]
baselevel:
  split: {method: kfold, folds: 3}
  rating: {algorithms: [IA, UA, MF], measures: [RMSE, NMAE]}
metafeatures: {sets: [RM]}
"""

Tables = dict[str, str]


@dataclass(frozen=True)
class Point:
    """A run is stopped `delay` seconds after it has stored this share of its results."""

    how: str
    share: float
    delay: float
    bytes_left: int
    """The size at which a file fills the disk."""


def kill_points(count: int, seed: int) -> list[Point]:
    """Most fall among the tasks; the rest in start-up, or while the last tables are written."""
    generator = random.Random(seed)
    points = []
    for index in range(count):
        share = min(max(generator.uniform(-0.15, 1.15), 0.0), 1.0)
        delay = generator.uniform(0, 0.8 if share == 0 else 0.03 if share == 1 else 0.003)
        points.append(Point(HOW[index % len(HOW)], share, delay, generator.randrange(300)))
    return points


def write_study(folder: Path) -> Path:
    """Four small datasets of ratings, and their config."""
    (folder / "data").mkdir()
    for index in range(4):
        generator = np.random.default_rng(index)
        users, items = np.nonzero(generator.random((60 + 10 * index, 40)) < 0.3)
        ratings = np.clip(users % 3 + items % 3 + generator.integers(0, 3, len(users)), 1, 5)
        rows = "".join(f"u{u},i{i},{r}\n" for u, i, r in zip(users, items, ratings, strict=True))
        (folder / "data" / f"set{index}.csv").write_text(f"user,item,rating\n{rows}")
    (folder / "study.yaml").write_text(_CONFIG)
    return folder / "study.yaml"


@dataclass(frozen=True)
class Command:
    """`cfmeta run`, or one stage, on a config."""

    name: str
    config: Path

    def start(self, results: Path, *options: str) -> subprocess.Popen[str]:
        """As a shell would start it, with a mark that its descendants inherit."""
        arguments = [self.name, "-c", str(self.config), "--results", str(results), *options]
        # A background job inherits an ignored SIGINT, and would pass that on.
        handler = signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            return subprocess.Popen(
                [sys.executable, "-m", "cfmeta", *arguments],
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                text=True,
                env={**os.environ, _MARK: str(results)},
                process_group=0,
            )
        finally:
            signal.signal(signal.SIGINT, handler)

    def finish(self, results: Path, *options: str, exit_code: int = 0) -> str:
        """Run to the end, and return what it logged."""
        run = self.start(results, *options)
        _, log = run.communicate()
        assert run.returncode == exit_code, f"exit code {run.returncode}: {log}"
        return log


def values(results: Path) -> Tables:
    """Every table's rows to the last bit, without the timings."""
    tables = {}
    for path in results.glob("*.parquet"):
        rows: list[dict[str, Any]] = pq.ParquetFile(path).read().to_pylist()
        tables[path.name] = repr(
            [[value for name, value in row.items() if "seconds" not in name] for row in rows]
        )
    return tables


def stored(results: Path) -> dict[str, tuple[int, int]]:
    """Each stored result's key, with what changes if its file is written again."""
    return {path.name: (path.stat().st_ino, path.stat().st_mtime_ns) for path in _files(results)}


def _files(results: Path) -> list[Path]:
    return list(results.glob("store/[0-9a-f]*"))


def survivors(results: Path) -> list[psutil.Process]:
    """The live processes of the runs on this folder, whoever has adopted them."""
    processes = psutil.process_iter(["environ"])
    return [p for p in processes if (p.info["environ"] or {}).get(_MARK) == str(results)]


def check(point: Point, command: Command, results: Path, reference: Path) -> str:
    """Stop one run and resume it, saying what happened. Raises AssertionError on any harm."""
    keys = stored(reference).keys()
    run = command.start(results, "--jobs=2")
    while run.poll() is None and len(_files(results)) < point.share * len(keys):
        time.sleep(0.005)
    time.sleep(point.delay)
    with contextlib.suppress(psutil.NoSuchProcess, ProcessLookupError):
        _stop(run, point)
    _, log = run.communicate(timeout=60)
    assert run.returncode in {0, *_EXIT_CODES[point.how]}, f"exit code {run.returncode}: {log}"
    deadline = time.monotonic() + 2
    while orphans := survivors(results):
        assert time.monotonic() < deadline, f"orphans: {orphans}"
        time.sleep(0.05)

    before = stored(results)
    reported = len(re.findall(r": ok in ", _log_text(results)))
    assert len(before) >= reported, "a task that was logged as done is not stored"
    command.finish(results, "--jobs=2")
    after = stored(results)
    assert before.items() <= after.items(), "a finished task was computed again"
    assert after.keys() == keys, "the stored results differ from an undisturbed run's"
    assert values(results) == values(reference), "the values differ from an undisturbed run's"
    assert not list(results.rglob("*.tmp")), "a half-written file was left"
    return f"exit {run.returncode}, kept {len(before)} of {len(keys)} results"


def _stop(run: subprocess.Popen[str], point: Point) -> None:
    if run.poll() is not None:
        return
    parent = psutil.Process(run.pid)
    if point.how == "kill -9":
        parent.kill()
    elif point.how == "Ctrl-C":
        os.killpg(run.pid, signal.SIGINT)
    elif point.how == "full disk":
        # Writes are cut short and then fail, as on a full disk, with no need to mount one.
        parent.rlimit(psutil.RLIMIT_FSIZE, (point.bytes_left, point.bytes_left))
    else:
        # Workers first, as a shutdown may do: their death must not be taken for a crash.
        for process in [*parent.children(recursive=True), parent]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGTERM if point.how == "SIGTERM" else signal.SIGKILL)


def _log_text(results: Path) -> str:
    log = results / "cfmeta.log"
    return log.read_text(errors="replace") if log.exists() else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--points", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    failures = 0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = Command("run", write_study(folder))
        command.finish(folder / "reference", "--jobs=1")
        for index, point in enumerate(kill_points(arguments.points, arguments.seed)):
            try:
                verdict = check(point, command, folder / f"point{index}", folder / "reference")
            except AssertionError as error:
                failures += 1
                verdict = f"FAILED: {error}"
            print(f"{index + 1:3} {point.how} at {point.share:.0%}: {verdict}", flush=True)
    print(f"{arguments.points - failures} of {arguments.points} points passed")
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
