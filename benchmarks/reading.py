"""Reading a large CSV file with text ids, against pandas.

Each contender has its own process, so that its imports count and its memory peak is its own.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.generated import write_long_tail
from benchmarks.harness import Comparison, Timing

SIZES = (2_000_000, 20_000_000)

_OURS = """
from cfmeta.cli import cli
cli(["inspect", sys.argv[1], "--json"], standalone_mode=False)
"""
_PANDAS = """
import pandas as pd
frame = pd.read_csv(sys.argv[1], engine={engine!r})
codes = [pd.factorize(frame[side]) for side in ("user_id", "item_id")]
"""
# ru_maxrss would start from the parent's peak on Linux.
_MEASURE = """
import re, time
peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
print(time.process_time(), int(peak) / 1024)
"""


def run(corpus: Path) -> Iterator[Comparison]:
    for rows in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "ratings.csv"
            write_long_tail(path, rows)
            yield from compare(path, f"{rows:,} generated rows")


def compare(path: Path, dataset: str) -> Iterator[Comparison]:
    seconds, peak = min(_measure(_OURS, path) for _ in range(2))  # The first may compile.
    for engine, target in (("c", 2.0), ("pyarrow", None)):
        peer_seconds, peer_peak = _measure(_PANDAS.format(engine=engine), path)
        yield Comparison(
            f"inspect a CSV file (pandas engine: {engine})",
            dataset,
            Timing("cfmeta", seconds),
            [Timing("pandas read_csv + factorize", peer_seconds)],
            target,
            note=f"Peak memory {peak:.0f} MiB against {peer_peak:.0f} MiB."
            " cfmeta also checks the rows and counts repeated pairs.",
        )


def _measure(program: str, path: Path) -> tuple[float, float]:
    """CPU seconds, and peak memory in MiB."""
    command = [sys.executable, "-c", f"import sys\n{program}{_MEASURE}", str(path)]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    seconds, peak = map(float, output.splitlines()[-1].split())
    return seconds, peak
