"""Planning the baselevel's trials."""

import functools
from collections import Counter

from cfmeta.algorithms.base import Size
from cfmeta.algorithms.search import describe_edge
from cfmeta.algorithms.variants import Variant
from cfmeta.errors import InputError, Skipped
from cfmeta.evaluation.protocol import BY_TIME, Protocol
from cfmeta.runner.task import Task
from cfmeta.stages.baselevel.imported import IMPORTED, plan_imported
from cfmeta.stages.baselevel.keys import keyed
from cfmeta.stages.baselevel.tables import ACTIVITY, BASELEVEL, FOLDS, RUNS, TUNING, USER_SCORES
from cfmeta.stages.config.baselevel import BaselevelSection
from cfmeta.stages.inputs.summary import StudyDataset
from cfmeta.stages.inputs.survey import AS_KEY
from cfmeta.stages.stage import Finished, Stage
from cfmeta.stages.study import Study

_BYTES_PER_ROW = 150
# Planning takes about 2 kB for each.
_MOST_TASKS = 2_000_000


class BaselevelStage(Stage[BaselevelSection]):
    name = "baselevel"
    tables = (BASELEVEL, RUNS, FOLDS, ACTIVITY, TUNING, USER_SCORES)
    section_type = BaselevelSection
    assembler = "cfmeta.stages.baselevel.assembly:assemble"

    def check(self, study: Study) -> None:
        per_dataset = sum(p.fold_count * len(variants) for p, variants in _protocols(study))
        if (count := per_dataset * len(study.datasets)) > _MOST_TASKS:
            raise InputError(
                f"baselevel: {count:,} tasks are more than the limit of {_MOST_TASKS:,}; "
                "use fewer folds, or `tune` in place of a large grid"
            )
        section = self.section(study)
        method = section.split.method
        unclear = [d.summary.time_problem for d in study.datasets if d.summary.time_problem]
        if unclear and method in BY_TIME:
            raise InputError(". ".join(unclear))
        for dataset in study.datasets:
            summary, ranking = dataset.summary, section.ranking
            if section.rating and summary.rating_problem:
                raise InputError(f"{summary.rating_problem}{AS_KEY}")
            if ranking and ranking.positives == "liked" and summary.lack_of_positives:
                problem = f"{dataset.source.path}: {summary.lack_of_positives}"
                raise InputError(f"{problem}{AS_KEY}, or `positives: all` under `ranking`")
        if method == "given" and not any(dataset.summary.has_test for dataset in study.datasets):
            raise InputError("the `given` split needs datasets with a `test` file")

    def context(self, study: Study) -> list[str]:
        return [dataset.input_with_ids.key for dataset in study.datasets]

    def plan(self, study: Study) -> list[Task]:
        if not study.datasets:
            raise Skipped("the config names no datasets")
        trials = [task for dataset in study.datasets for task in plan_trials(study, dataset)]
        return [*trials, *plan_imported(study, self.section(study))]

    def remarks(self, finished: Finished) -> list[str]:
        skips = (
            f"{task.labels['algorithm']}: {outcome.reason}"
            for task, outcome in finished
            if outcome.status == "skipped" and task.parameters["algorithm"]["base"] == IMPORTED
        )
        return [*fold_notes(finished), *dict.fromkeys(skips)]


def fold_notes(finished: Finished) -> list[str]:
    notes: dict[str, None] = {}
    at_edges: Counter[str] = Counter()
    for task, outcome in finished:
        labels, result = task.labels, outcome.result
        edges = [
            describe_edge(parameter, end, result["searched"][parameter])
            for parameter, end in result.get("edges", {}).items()
        ]
        at_edges.update(f"{labels['dataset']}: {labels['algorithm']}: {e}" for e in edges)
        if labels["fold"] == 0:
            others = (note for note in result.get("notes", ()) if note not in edges)
            notes |= {f"{labels['dataset']}: {note}": None for note in others}
    return [*notes, *(f"{e}, in {n} fold{'s' * (n > 1)}" for e, n in sorted(at_edges.items()))]


def plan_trials(study: Study, dataset: StudyDataset) -> list[Task]:
    """One task for each task, split, fold and algorithm of the baselevel section."""
    summary = dataset.summary
    size = Size(summary.users, summary.items, summary.interactions)
    per_user = BaselevelStage().section(study).per_user
    stated = {} if per_user == "auto" else {"per_user": per_user}
    tasks = []
    for protocol, variants in _protocols(study):
        split = protocol.split_name
        forms = {tunes: keyed(protocol, summary.feedback, tunes=tunes) for tunes in (False, True)}
        scored_users = min(size.users, protocol.ranking.max_test_users or size.users)
        scores = scored_users * size.items if protocol.task == "ranking" else 0
        for variant in variants:
            settings, version, formerly = forms[variant.tunes]
            costs, is_social = variant.costs(size), variant.reads_links
            tasks += [
                Task(
                    labels={
                        "stage": "baselevel",
                        "dataset": dataset.name,
                        "task": protocol.task,
                        "algorithm": variant.name,
                        "split": split,
                        "fold": fold,
                    },
                    function="cfmeta.stages.baselevel.tasks:run_trial",
                    known_as="cfmeta.stages.baselevel:run_trial",
                    version=version,
                    formerly=formerly,
                    parameters={
                        "algorithm": variant.definition,
                        "protocol": settings,
                        "fold": fold,
                        **stated,
                    },
                    inputs={"dataset": dataset.input_with_ids if is_social else dataset.input},
                    seconds=sum(cost.seconds + cost.seconds_per_score * scores for cost in costs),
                    bytes=max(cost.bytes for cost in costs) + _BYTES_PER_ROW * size.rows,
                    preload=variant.modules,
                    group=f"{summary.fingerprint} {split} {fold}",
                )
                for fold in range(protocol.fold_count)
            ]
    return tasks


@functools.lru_cache(maxsize=1)
def _protocols(study: Study) -> list[tuple[Protocol, list[Variant]]]:
    section = BaselevelStage().section(study)
    return [(each, task.variants(study.seed)) for each, task in section.protocols(study.seed)]
