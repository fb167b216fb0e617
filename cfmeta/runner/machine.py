"""How much of this machine a run may use, within any container's or batch job's limits."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import psutil


def usable_cores() -> int:
    from joblib import cpu_count

    return int(cpu_count())


def available_bytes() -> int:
    used = psutil.Process().memory_info().rss
    limits = cgroup_memory_limits(Path("/proc/self/cgroup"), Path("/sys/fs/cgroup"))
    return int(min([psutil.virtual_memory().available, *(limit - used for limit in limits)]))


def cgroup_memory_limits(membership: Path, root: Path) -> Iterator[int]:
    """The limit of each control group, of either version, that encloses this process."""
    files = {"": "memory.max", "memory": "memory.limit_in_bytes"}
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controller, name = line.split(":", 2)
        group = Path(name.lstrip("/"))
        for folder in (group, *group.parents) if controller in files else ():
            with contextlib.suppress(OSError, ValueError):  # No such file, or "max".
                yield int((root / controller / folder / files[controller]).read_text())
