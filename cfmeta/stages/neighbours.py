"""The neighbours stage: ways to select and weight a user's neighbours, against their number."""

import itertools
import math
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from cfmeta.evaluation.protocol import Design, Protocol
from cfmeta.runner.task import Task
from cfmeta.stages.base import Finished
from cfmeta.stages.tables import Table
from cfmeta.stages.user_level import UserLevelStage, judged_users, result_rows, run_rows
from cfmeta.stages.user_tables import NEIGHBOUR_GOODNESS, NEIGHBOUR_RUNS, NEIGHBOURS
from cfmeta.users.registry import GAMMAS
from cfmeta.users.score_cache import CACHE_BYTES
from cfmeta.users.settings import Aggregation, GammaNames, NeighbourOptions, Selection, Size

if TYPE_CHECKING:
    from cfmeta.algorithms.base import TaskName
    from cfmeta.stages.study import Study

RESNICK = "none"
_ALWAYS_MEASURED: "dict[TaskName, str]" = {"rating": "RMSE", "ranking": "Precision@10"}
_SIMILARITY_BYTES = 5e8
_FEWEST_JUDGED, _MOST_JUDGED = 2_000, 10_000
# At the default six sizes, so many users × items fill the cache of scores.
_MOST_SCORES = 40_000_000


class NeighboursSection(NeighbourOptions):
    gammas: GammaNames = ("count", "entropy", "ItemSimple", *GAMMAS)
    """Scores of neighbours, or user predictors. Resnick's baseline always runs."""
    selections: tuple[Selection, ...] = Field(("similarity", "weight"), min_length=1)
    aggregations: tuple[Aggregation, ...] = Field(("harmonic",), min_length=1)
    """Every selection runs with every aggregation."""
    designs: tuple[Design, ...] = ()
    """The ranking designs, if not the baselevel's."""
    max_ratings: Size | None = 2_000_000
    """Of more training ratings, the stage keeps a seeded sample of users who have so many."""
    max_users: Size | Literal["auto"] | None = "auto"
    """Of more users, a seeded sample is judged. The others still serve as neighbours."""

    def most_judged(self, task: "TaskName", items: int) -> int | None:
        if self.max_users != "auto":
            return self.max_users
        affordable = _MOST_SCORES // items if task == "ranking" else _MOST_JUDGED
        return min(max(affordable, _FEWEST_JUDGED), _MOST_JUDGED)


class NeighboursStage(UserLevelStage[NeighboursSection]):
    name = "neighbours"
    tables = (NEIGHBOURS, NEIGHBOUR_GOODNESS, NEIGHBOUR_RUNS)
    section_type = NeighboursSection

    def plan(self, study: "Study") -> list[Task]:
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

    def assemble(self, study: "Study", finished: Finished) -> dict[Table, Any]:
        return {
            NEIGHBOURS: result_rows(finished, "values", "gamma"),
            NEIGHBOUR_GOODNESS: result_rows(finished, "goodness", "gamma"),
            NEIGHBOUR_RUNS: run_rows(finished),
        }

    def _protocols(self, study: "Study") -> list[Protocol]:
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
