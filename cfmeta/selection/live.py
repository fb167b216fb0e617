"""Probes of the user's own data, in a worker that can be stopped when the budget runs out."""

import functools
import logging
import time
from dataclasses import dataclass, replace

from cfmeta.algorithms.variants import Variant
from cfmeta.datasets.dataset import Dataset
from cfmeta.evaluation.protocol import Protocol
from cfmeta.runner.pool import Pool
from cfmeta.runner.task import Input, Task
from cfmeta.selection.probes import Sample, probe_task
from cfmeta.selection.race import Result

log = logging.getLogger(__name__)


@dataclass(eq=False)
class LiveProber:
    pool: Pool
    dataset: Dataset
    protocol: Protocol
    algorithms: list[Variant]
    spent: float = 0.0
    """Wall time, less the worker's start and the compilation of kernels."""

    @functools.cached_property
    def _input(self) -> Input:
        [_] = self.pool.run([Task({}, "builtins:dict", "")])  # Waits for the worker's start.
        # Without the ids, and without the merged rows that the dataset has cached.
        no_ids = self.dataset.user_ids[:0]
        return Input("data", functools.partial(Dataset, self.dataset.events, no_ids, no_ids))

    def __call__(self, algorithm: int, sample: Sample, limit: float) -> Result:
        variant = self.algorithms[algorithm]
        task = probe_task({}, self._input, variant, self.protocol, sample, timeout=limit)
        start = time.monotonic()
        [(_, outcome)] = self.pool.run([task])
        result = outcome.result
        # As a share, since on a busy machine compiling takes more wall time than CPU time.
        compiling = result.get("compiling", 0.0) / max(outcome.seconds, 1e-9)
        self.spent += (time.monotonic() - start) * max(1 - compiling, 0.0)
        score = result.get("values", {}).get(self.protocol.measures[0])
        where = (
            f"fold {sample.fold + 1}" if not sample.level else f"1/{4**sample.level} of the users"
        )
        log.debug("%s on %s: %s", variant.name, where, outcome.reason or score)
        if outcome.status == "timeout":
            return Result(None, limit)
        if outcome.status == "skipped":
            check = replace(task, function="cfmeta.selection.probes:check_sample")
            [(_, checked)] = self.pool.run([check])
            return Result(None, outcome.seconds, outcome.reason, checked.status == "skipped")
        if score is None:
            return Result(None, outcome.seconds, outcome.reason or "the measure is undefined")
        return Result(score, result["fit_seconds"] + result["score_seconds"])
