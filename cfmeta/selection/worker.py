"""The process that runs the probes. This module is light, so that the process can start early."""

import contextlib
from collections.abc import Iterator

from cfmeta.runner.execution import Execution
from cfmeta.runner.pool import Pool, open_pool


@contextlib.contextmanager
def probe_pool(budget: float | None) -> Iterator[Pool]:
    """A pool whose one worker starts now, on another core, unless nothing will be probed."""
    with open_pool(Execution(jobs=1)) as pool:
        if budget != 0:
            pool.warm_up("cfmeta.evaluation.trial", "cfmeta.selection.probes")
        yield pool
