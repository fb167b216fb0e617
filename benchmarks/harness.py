"""What every benchmark shares.

A suite is a module of this package with `run(corpus: Path) -> Iterator[Comparison]`. One that can
take any dataset has `run(corpus, name)` instead, and names its usual ones in `DATASETS`.
"""

import gc
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from cfmeta.jit import working_clock


@dataclass(frozen=True)
class Timing:
    """The CPU seconds of one contender, and the accuracy that they bought."""

    name: str
    seconds: float
    accuracy: float | None = None


@dataclass(frozen=True)
class Comparison:
    """One piece of work on one dataset."""

    work: str
    dataset: str
    ours: Timing
    peers: list[Timing] = field(default_factory=list)
    target: float | None = 2.0
    """The least ratio of the fastest peer's time to ours that the project aims for."""
    measure: str = ""
    """What `accuracy` is."""
    note: str = ""

    @property
    def peer(self) -> Timing | None:
        """The fastest."""
        return min(self.peers, key=lambda timing: timing.seconds, default=None)

    @property
    def ratio(self) -> float | None:
        return self.peer.seconds / self.ours.seconds if self.peer else None

    @property
    def misses(self) -> bool:
        return bool(self.ratio and self.target and self.ratio < self.target)


def leave_out(work: str, dataset: str, reason: str) -> None:
    print(f"Left out {work} on {dataset}: {reason}.", file=sys.stderr)


def best_of(work: Callable[[], Any], repeats: int = 3, budget: float = 3.0) -> tuple[float, Any]:
    """The least CPU time of up to `repeats` calls, stopping once `budget` seconds are spent.

    Compiling and loading kernels do not count. Imports do, and a slow first call may be the only
    one, so try the work on a small input first.
    """
    times: list[float] = []
    # irspack collects garbage as it fits, and must not pay for all that this process has loaded.
    gc.freeze()
    while len(times) < repeats and sum(times) < budget:
        start = working_clock()
        result = work()
        times.append(working_clock() - start)
    gc.unfreeze()
    return min(times), result
