"""What is done, stale or failed, in lines for people."""

from collections import Counter
from collections.abc import Iterable, Iterator

from cfmeta.runner.task import Task
from cfmeta.stages.pipeline.order import STAGES
from cfmeta.stages.pipeline.staleness import StageState
from cfmeta.stages.study import Study

_FEW = 5


def status_lines(study: Study, names: Iterable[str], redo: Iterable[str] = ()) -> Iterator[str]:
    """Each stage's state, with the reason for every task that a run would compute."""
    stale: set[str] = set()
    left_out: set[str] = set()
    for name in names:
        if name == "datasets":
            continue
        needs = STAGES[name]().needs(study)
        # A stage cannot be planned from tables that are about to change.
        if waits_for := [n for n in needs if n in stale] or (sorted(stale) * (name == "report")):
            stale.add(name)
            yield f"{name}: stale: waits for {', '.join(waits_for)}"
            continue
        if left_out.intersection(needs):
            left_out.add(name)
            yield f"{name}: left out, with what it needs"
            continue
        state = StageState.of(study, name, redo)
        if state.left_out:
            left_out.add(name)
            yield f"{name}: left out: {state.left_out}"
            continue
        counts = Counter(outcome.status for _, outcome in state.finished)
        tally = ", ".join(f"{count} {status}" for status, count in counts.most_common())
        if reason := state.why_stale():
            stale.add(name)
        done = "done, with failures" if state.failures() else "done"
        yield f"{name}: {f'stale: {reason}' if reason else done}" + (f" ({tally})" if tally else "")
        yield from _pending([(task, state.why_pending(task)) for task in state.pending])
        yield from _grouped((task, f"{o.status}: {o.reason}") for task, o in state.failures())


def _grouped(reasons: Iterable[tuple[Task, str]]) -> Iterator[str]:
    """One line for all folds of an algorithm, or for a whole dataset, that share a reason."""
    groups: dict[tuple[str, str], Counter[str]] = {}
    for task, reason in reasons:
        labels = _labels(task)
        first = labels[0] if labels else ""
        groups.setdefault((first, reason), Counter())[" / ".join(labels)] += 1
    for (first, reason), counts in sorted(groups.items()):
        for name, count in ({first: counts.total()} if len(counts) > _FEW else counts).items():
            yield f"  {name} ({count} task{'s' * (count > 1)}): {reason}"


def _pending(reasons: list[tuple[Task, str]]) -> Iterator[str]:
    """As `_grouped`, but a few algorithms added to many datasets take one line each."""
    datasets: dict[tuple[str, str], Counter[str]] = {}
    for task, reason in reasons:
        name = " / ".join(_labels(task, "dataset"))
        datasets.setdefault((name, reason), Counter())[str(task.labels.get("dataset"))] += 1
    if len(datasets) > _FEW or any(len(counts) <= _FEW for counts in datasets.values()):
        yield from _grouped(reasons)
        return
    for (name, reason), counts in sorted(datasets.items()):
        yield f"  {name} on {len(counts)} datasets ({counts.total()} tasks): {reason}"


def _labels(task: Task, *omitted: str) -> list[str]:
    hidden = ("stage", "split", "fold", *omitted)
    return [str(label) for key, label in task.labels.items() if key not in hidden and label != ""]
