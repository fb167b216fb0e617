"""Whole commands, as users call them, with the kernels already compiled unless stated."""

import json
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Comparison, Timing
from benchmarks.processes import run_python


def _time(work: str, dataset: str, *arguments: object, **options: object) -> Comparison:
    usage = run_python("-m", "cfmeta", *arguments, **options)
    note = f"{usage.wall_seconds:.2f} s wall, {usage.peak_bytes / 1e6:.0f} MB"
    return Comparison(work, dataset, Timing("cfmeta", usage.cpu_seconds), note=note)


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
    yield _time("list algorithms", "", "list", "algorithms")
    with tempfile.TemporaryDirectory() as scratch:
        yield _time("init", "", "init", cwd=scratch)
        cold = os.environ | {"NUMBA_CACHE_DIR": scratch}
        yield _time("recommend, compiling", "movielens-100k", "recommend", small, env=cold)

        known = _config(Path(scratch), "known", {"knowledge": "builtin"})
        for stage in ("metadataset", "metalearn", "report"):
            yield _time(stage, "knowledge: builtin", stage, *known)

        study = _config(Path(scratch), "thesis", {"datasets": [small], "baselevel": thesis})
        _time("", "", "run", *study)
        yield _time(
            "run: 16 algorithms, 10 folds, report", "movielens-100k", "run", *study, "--force"
        )

        fewer = thesis | {"split": {"folds": 4}}
        long = _config(Path(scratch), "long", {"datasets": [large], "baselevel": fewer})
        for jobs in (1, 2):
            work = f"baselevel --jobs {jobs}: the same 64 fits"
            yield _time(work, "movielens-1m", "baselevel", *long, "--force", "--jobs", jobs)

    _time("", "", "recommend", small)
    for path in (small, large):
        for budget in ([], ["--budget", "0"], ["--budget", "5s"]):
            yield _time(
                " ".join(["recommend", *budget]), Path(path).stem, "recommend", path, *budget
            )
