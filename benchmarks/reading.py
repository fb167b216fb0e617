"""Reading a large file with text ids, against the plain library calls.

Each contender has its own process, so that its imports count and its memory peak is its own.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pyarrow.csv
import pyarrow.parquet

from benchmarks.generated import write_long_tail
from benchmarks.harness import Comparison, Timing

SIZES = (2_000_000, 20_000_000)
_MOST_SLOWER = 1.3
_LONG_SECONDS = 8

_OURS = """
from cfmeta.cli import cli
cli(["inspect", sys.argv[1], "--json"], standalone_mode=False)
"""
_PANDAS = """
import pandas as pd
frame = pd.{call}
codes = [pd.factorize(frame[side]) for side in ("user_id", "item_id")]
"""
_CALLS = {
    ".csv": ("read_csv(sys.argv[1])", "read_csv(sys.argv[1], engine='pyarrow')"),
    ".parquet": ("read_parquet(sys.argv[1])",),
}
# ru_maxrss would start from the parent's peak on Linux.
_MEASURE = """
import re, time
peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
print(time.process_time(), int(peak) / 1024)
"""


def run(corpus: Path) -> Iterator[Comparison]:
    for rows in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            text, typed = Path(folder) / "ratings.csv", Path(folder) / "ratings.parquet"
            write_long_tail(text, rows)
            pyarrow.parquet.write_table(pyarrow.csv.read_csv(text), typed)
            for path in (text, typed):
                yield from compare(path, f"{rows:,} generated rows")


def compare(path: Path, dataset: str) -> Iterator[Comparison]:
    seconds, peak = _measure(_OURS, path)
    for call in _CALLS[path.suffix]:
        peer_seconds, peer_peak = _measure(_PANDAS.format(call=call), path)
        yield Comparison(
            f"inspect against {call.replace('sys.argv[1]', 'path')}",
            dataset,
            Timing("cfmeta", seconds),
            [Timing("pandas, with factorize", peer_seconds)],
            1 / _MOST_SLOWER,
            note=f"Peak memory {peak:.0f} MiB against {peer_peak:.0f} MiB."
            " cfmeta also checks the rows and counts repeated pairs.",
        )


def _measure(program: str, path: Path) -> tuple[float, float]:
    """CPU seconds and peak memory in MiB, of the faster of two runs, or of one long run."""
    command = [sys.executable, "-c", f"import sys\n{program}{_MEASURE}", str(path)]

    def once() -> tuple[float, float]:
        seconds, peak = subprocess.check_output(command, text=True).split()[-2:]
        return float(seconds), float(peak)

    first = once()
    return first if first[0] > _LONG_SECONDS else min(first, once())
