"""Planning the trials of rankings made elsewhere, on the folds that `cfmeta export` wrote."""

import functools
import pkgutil
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cfmeta.errors import InputError
from cfmeta.runner.task import Input, Task, content_key
from cfmeta.stages.baselevel.keys import keyed
from cfmeta.stages.config.baselevel import BaselevelSection
from cfmeta.stages.inputs.survey import file_hash
from cfmeta.stages.study import Study

IMPORTED = "imported"
"""The `base` of such a trial."""

_TASKS = "cfmeta.stages.baselevel.imported_tasks"
# Raise this when the same file would be read or judged otherwise.
_VERSION = 2


def plan_imported(study: Study, section: BaselevelSection) -> Iterator[Task]:
    if not section.ranking:
        return
    protocols = section.ranking.protocol(section.split, study.seed).by_split()
    stated = {} if section.per_user == "auto" else {"per_user": section.per_user}
    folds = [
        (dataset, protocol, fold)
        for dataset in study.datasets
        for protocol in protocols
        for fold in range(protocol.fold_count)
    ]
    for name, pattern in section.ranking.imported.items():
        paths = [
            _filled(pattern, dataset=d.file_name, split=p.split_name, fold=f) for d, p, f in folds
        ]
        # One fold's training rows are another's test rows.
        if len(set(paths)) < len(paths):
            raise InputError(
                f"{name}: each fold needs its own file; "
                "put {dataset}, {split} and {fold} in its path"
            )
        if paths and not any(map(Path.exists, paths)):
            raise InputError(f"{name}: there is no file {paths[0]}, nor one for another fold")
        for (dataset, protocol, fold), path in zip(folds, paths, strict=True):
            settings, version, _ = keyed(protocol, dataset.summary.feedback, tunes=False)
            algorithm, inputs = {"base": IMPORTED}, {"dataset": dataset.input}
            if path.exists():
                digest, with_ids = file_hash(path), dataset.input_with_ids
                load = functools.partial(_read, path, digest, with_ids.load)
                inputs["rankings"] = Input(
                    content_key([digest, with_ids.key, dataset.summary.item_ids]), load
                )
            else:
                algorithm["missing"] = str(path)
            yield Task(
                labels={
                    "stage": "baselevel",
                    "dataset": dataset.name,
                    "task": "ranking",
                    "algorithm": name,
                    "split": protocol.split_name,
                    "fold": fold,
                },
                function=f"{_TASKS}:judge_rankings",
                version=f"{_VERSION}.{version}",
                parameters={"algorithm": algorithm, "protocol": settings, "fold": fold, **stated},
                inputs=inputs,
            )


def _filled(pattern: Path, **values: object) -> Path:
    return Path(
        re.sub(r"\{(dataset|split|fold)\}", lambda found: str(values[found[1]]), str(pattern))
    )


def _read(*arguments: Any) -> Any:
    return pkgutil.resolve_name(f"{_TASKS}:read_rankings")(*arguments)
