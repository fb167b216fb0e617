"""How much of this machine a run may use, within any container's or batch job's limits."""

import contextlib
import math
import os
from collections.abc import Iterator
from pathlib import Path

import psutil

_MEMBERSHIP, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([cores or 1, *cgroup_core_limits(_MEMBERSHIP, _CGROUPS)])


def available_bytes() -> int:
    used = psutil.Process().memory_info().rss
    limits = cgroup_memory_limits(_MEMBERSHIP, _CGROUPS)
    return int(min([psutil.virtual_memory().available, *(limit - used for limit in limits)]))


def cgroup_core_limits(membership: Path, root: Path) -> Iterator[int]:
    """The quota of each group that has one, such as systemd's `CPUQuota=`, in whole cores."""
    for folder in _enclosing_groups(membership, root, "cpu"):
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            with contextlib.suppress(OSError, ValueError):  # No such file, or "max".
                quota, period = map(int, " ".join((folder / n).read_text() for n in names).split())
                if quota > 0:
                    yield math.ceil(quota / period)


def cgroup_memory_limits(membership: Path, root: Path) -> Iterator[int]:
    for folder in _enclosing_groups(membership, root, "memory"):
        for name in ("memory.max", "memory.limit_in_bytes"):
            with contextlib.suppress(OSError, ValueError):
                yield int((folder / name).read_text())


def _enclosing_groups(membership: Path, root: Path, controller: str) -> Iterator[Path]:
    """The folder of each control group, of either version, that encloses this process."""
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            group = Path(name.lstrip("/"))
            yield from (root / controllers / folder for folder in (group, *group.parents))
