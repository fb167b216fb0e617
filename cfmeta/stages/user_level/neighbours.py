"""The neighbours stage: ways to select and weight a user's neighbours, against their number."""

import itertools
import math
from typing import Any

from cfmeta.algorithms.base import TaskName
from cfmeta.evaluation.protocol import Protocol
from cfmeta.runner.task import Task
from cfmeta.stages.config.user_level import NeighboursSection
from cfmeta.stages.stage import Assembled, Finished
from cfmeta.stages.study import Study
from cfmeta.stages.user_level.stage import UserLevelStage, judged_users, result_rows, run_rows
from cfmeta.stages.user_level.tables import NEIGHBOUR_GOODNESS, NEIGHBOUR_RUNS, NEIGHBOURS
from cfmeta.users.score_cache import CACHE_BYTES
from cfmeta.users.settings import NeighbourOptions

RESNICK = "none"
_ALWAYS_MEASURED: dict[TaskName, str] = {"rating": "RMSE", "ranking": "Precision@10"}
_SIMILARITY_BYTES = 5e8


class NeighboursStage(UserLevelStage[NeighboursSection]):
    name = "neighbours"
    tables = (NEIGHBOURS, NEIGHBOUR_GOODNESS, NEIGHBOUR_RUNS)
    section_type = NeighboursSection
    assembler = f"{__name__}:assemble"

    def plan(self, study: Study) -> list[Task]:
        """For each γ a task for each protocol, and one for the goodness of all of them."""
        section, protocols = self.section(study), self._protocols(study)
        options = section.model_dump(mode="json", include=set(NeighbourOptions.model_fields))
        common: dict[str, Any] = {"options": options, "max_ratings": section.max_ratings}
        pairs = dict.fromkeys(itertools.product(section.selections, section.aggregations))
        # These ignore γ, and are Resnick's.
        methods = [p for p in pairs if p[1] != "similarity" or p[0] in ("gamma", "above_mean")]
        tasks: list[Task] = []
        for dataset in study.datasets:
            summary = dataset.summary
            seconds_a_user = 1e-9 * min(summary.interactions, section.max_ratings or math.inf)
            size = min(4 * summary.users**2, _SIMILARITY_BYTES)
            for protocol, gamma in itertools.product(protocols, (RESNICK, *section.gammas)):
                own = [("similarity", "similarity")] if gamma == RESNICK else methods
                most = section.most_judged(protocol.task, summary.items)
                judged = judged_users(dataset, most)
                scores = (protocol.task == "ranking") * judged * summary.items * len(section.k)
                cost = seconds_a_user * judged * len(own), size + min(4 * scores, CACHE_BYTES)
                parameters = common | {
                    "gamma": None if gamma == RESNICK else gamma,
                    "methods": [list(method) for method in own],
                    "max_users": most,
                }
                tasks += self.tasks(dataset, protocol, gamma, "sweep", parameters, cost)
            if section.gammas:
                parameters = common | {"gammas": list(section.gammas)}
                cost = seconds_a_user * summary.users * len(section.gammas), size
                tasks += self.tasks(
                    dataset, protocols[0], "goodness", "correlate", parameters, cost
                )
        return tasks

    def _protocols(self, study: Study) -> list[Protocol]:
        """The rating task's first. Both tasks run, whichever the baselevel names."""
        baselevel, protocols = self.baselevel(study), []
        for task, measure in _ALWAYS_MEASURED.items():
            protocol = Protocol(
                task=task, split=baselevel.split, measures=(measure,), seed=study.seed
            )
            if section := getattr(baselevel, task):
                protocol = section.protocol(baselevel.split, study.seed)
            changes: dict[str, Any] = {
                "measures": tuple(dict.fromkeys((measure, *protocol.measures)))
            }
            if task == "ranking" and (designs := tuple(dict.fromkeys(self.section(study).designs))):
                changes["ranking"] = protocol.ranking.model_copy(update={"designs": designs})
            protocols += protocol.model_copy(update=changes).by_split()
        return protocols


def assemble(study: Study, finished: Finished) -> Assembled:
    return {
        NEIGHBOURS: result_rows(finished, "values", "gamma"),
        NEIGHBOUR_GOODNESS: result_rows(finished, "goodness", "gamma"),
        NEIGHBOUR_RUNS: run_rows(finished),
    }
