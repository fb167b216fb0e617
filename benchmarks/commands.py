"""Whole commands, as users call them, with the kernels already compiled."""

import contextlib
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from benchmarks.harness import Comparison, Timing


def _time(work: str, dataset: str, *arguments: object) -> Comparison:
    """CPU seconds of the command and its workers, with wall time and their joint memory peak."""

    def children_seconds() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before, start, peak = children_seconds(), time.monotonic(), 0
    command = [sys.executable, "-m", "cfmeta", *map(str, arguments)]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_full_info().pss for member in family))
        with contextlib.suppress(psutil.TimeoutExpired):
            process.wait(0.1)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    note = f"{time.monotonic() - start:.2f} s wall, {peak / 1e6:.0f} MB"
    return Comparison(work, dataset, Timing("cfmeta", children_seconds() - before), note=note)


def _config(folder: Path, name: str, settings: dict[str, object]) -> list[object]:
    (folder / name).mkdir()
    (folder / name / "study.yaml").write_text(json.dumps(settings))
    return ["--config", folder / name / "study.yaml", "--quiet"]


def run(corpus: Path) -> Iterator[Comparison]:
    thesis = {
        "split": {"folds": 10},
        "rating": {"algorithms": "thesis", "measures": ["RMSE", "NMAE"]},
        "ranking": {"algorithms": "thesis", "measures": ["NDCG", "AUC"], "positives": "all"},
    }
    small, large = (str(corpus / f"movielens-{size}.parquet") for size in ("100k", "1m"))
    yield _time("--help", "", "--help")
    with tempfile.TemporaryDirectory() as scratch:
        study = _config(Path(scratch), "thesis", {"datasets": [small], "baselevel": thesis})
        _time("", "", "run", *study)
        yield _time(
            "run: 16 algorithms, 10 folds, report", "movielens-100k", "run", *study, "--force"
        )

        long = _config(Path(scratch), "long", {"datasets": [large], "baselevel": thesis})
        for jobs in (1, 2):
            work = f"baselevel --jobs {jobs}: the same 160 fits"
            yield _time(work, "movielens-1m", "baselevel", *long, "--force", "--jobs", jobs)

    _time("", "", "recommend", small)
    for path in (small, large):
        for budget in ([], ["--budget", "0"], ["--budget", "5s"]):
            yield _time(
                " ".join(["recommend", *budget]), Path(path).stem, "recommend", path, *budget
            )
