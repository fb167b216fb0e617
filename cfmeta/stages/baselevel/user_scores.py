"""Each user's scores, from the trials' results, under the users' own ids."""

import logging
from collections.abc import Iterator
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cfmeta.stages.baselevel.stage import BaselevelStage
from cfmeta.stages.stage import Finished
from cfmeta.stages.study import Study

log = logging.getLogger(__name__)

_MOST_ROWS = 20_000_000
"""Of the whole table, under `per_user: auto`. The report holds it in memory."""


def user_scores(study: Study, finished: Finished) -> Iterator[pa.Table]:
    """The table's rows in the order of its key, one algorithm of a dataset at a time."""
    trials = [(task.labels, each.result) for task, each in finished if "users" in each.result]
    trials.sort(key=lambda trial: [trial[0][key] for key in ("dataset", "task", "algorithm")])
    by_dataset = {name: list(same) for name, same in groupby(trials, lambda t: t[0]["dataset"])}
    if BaselevelStage().section(study).per_user == "auto":
        sizes = {name: sum(r["user_scores"] for _, r in same) for name, same in by_dataset.items()}
        while sum(sizes.values()) > _MOST_ROWS:
            del sizes[largest := max(sizes, key=sizes.__getitem__)], by_dataset[largest]
            log.info("baselevel: %s has too many users' scores for `per_user: auto`", largest)
    datasets = {dataset.name: dataset for dataset in study.datasets}
    for name, own in by_dataset.items():
        ids = datasets[str(name)].input_with_ids.load().user_ids.cast(pa.string())
        places = pc.rank(ids).to_numpy()
        for _, same in groupby(own, lambda trial: (trial[0]["task"], trial[0]["algorithm"])):
            parts = {}
            for labels, result in same:
                table = result["users"]
                table = table.take(np.argsort(places[table["user"].to_numpy()]))
                codes = table["user"].to_numpy()
                for column in table.column_names[1:]:
                    design, measure = column.split(" ", 1)
                    values = table[column].to_numpy()
                    kept = ~np.isnan(values)
                    key = {"design": design, "measure": measure, **labels}
                    parts[design, labels["fold"], measure] = key, codes[kept], values[kept]
            keys, users, scores = zip(*(parts[key] for key in sorted(parts)), strict=True)
            owners = pa.array(np.repeat(np.arange(len(keys)), list(map(len, users))), pa.int32())
            columns = {
                label: pa.DictionaryArray.from_arrays(owners, [key[label] for key in keys])
                for label in keys[0]
            }
            rows = {"user": ids.take(np.concatenate(users)), "value": np.concatenate(scores)}
            yield pa.table(columns | rows)
