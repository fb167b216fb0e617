import pytest
from pydantic import ValidationError

from cfmeta.errors import InputError
from cfmeta.machine import cgroup_core_limits, cgroup_memory_limits
from cfmeta.runner.execution import Execution
from cfmeta.runner.task import Outcome
from cfmeta.settings import parse_seconds


def test_durations():
    texts = [90, 0.5, "90", "90s", " 1.5 M", "2h", "250ms", "1d", 1e-05]
    assert list(map(parse_seconds, texts)) == [90, 0.5, 90, 90, 90, 7200, 0.25, 86400, 1e-05]
    for text in (0, -1, True, "", "soon", "5 years", "1.2.3s", "nan", "1e999", [1]):
        with pytest.raises(InputError, match="positive duration"):
            parse_seconds(text)


def test_limits_are_parsed_and_checked():
    execution = Execution(timeout="5m", memory_limit="4GB")
    assert (execution.timeout, execution.memory_limit) == (300, 4e9)
    for bad in ({"jobs": 0}, {"timeout": "soon"}, {"memory_limit": 4}, {"memory_limit": "lots"}):
        with pytest.raises(ValidationError):
            Execution(**bad)


def test_only_a_raised_or_lifted_limit_supersedes():
    slow, large = Outcome("timeout", limit=60), Outcome("out_of_memory", limit=4e9)
    for settings, expected in [
        ({"timeout": 60, "memory_limit": "4GB"}, [False, False]),
        ({"timeout": 61, "memory_limit": "3GB"}, [True, False]),
        ({"timeout": 59, "memory_limit": "5GB"}, [False, True]),
        ({}, [True, True]),
    ]:
        assert [Execution(**settings).supersedes(each) for each in (slow, large)] == expected
    assert not any(Execution().supersedes(Outcome(status)) for status in ("ok", "out_of_memory"))


def test_memory_limits_of_enclosing_control_groups(tmp_path):
    files = {
        "membership": "4:memory:/job\n1:cpu:/other\n0::/slurm/job\n",
        "memory/job/memory.limit_in_bytes": "1000\n",
        "slurm/job/memory.max": "max\n",
        "slurm/memory.max": "2000\n",
        "other/memory.max": "5\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert list(cgroup_memory_limits(tmp_path / "membership", tmp_path)) == [1000, 2000]
    assert not list(cgroup_memory_limits(tmp_path / "absent", tmp_path))


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        (
            "0::/system.slice/study.service",
            {
                "system.slice/study.service/cpu.max": "max 100000",
                "system.slice/cpu.max": "150000 100000",
            },
            [2],
        ),
        (
            "4:cpu,cpuacct:/job\n3:cpuset:/other",
            {
                "cpu,cpuacct/job/cpu.cfs_quota_us": "300000",
                "cpu,cpuacct/job/cpu.cfs_period_us": "100000",
                "cpu,cpuacct/cpu.cfs_quota_us": "-1",
                "cpu,cpuacct/cpu.cfs_period_us": "100000",
            },
            [3],
        ),
    ],
)
def test_cpu_quotas_of_enclosing_groups(tmp_path, membership, files, expected):
    for name, text in {"membership": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert list(cgroup_core_limits(tmp_path / "membership", tmp_path)) == expected
