"""The predictors stage: each user's predictor values and performance, and their correlations."""

from typing import Any

from cfmeta.evaluation.protocol import Protocol, RankingOptions
from cfmeta.runner.task import Task
from cfmeta.stages.study import Study
from cfmeta.stages.user_level.stage import UserLevelStage, fit_cost, judged_users
from cfmeta.stages.user_level.tables import (
    PREDICTOR_RUNS,
    PREDICTORS,
    USER_PERFORMANCE,
    USER_PREDICTORS,
)
from cfmeta.users.registry import COMBINED, OF_AN_ALGORITHM, TRAINING_PERFORMANCE
from cfmeta.users.settings import PredictorOptions

_SECONDS_PER_USER = 2e-3
_WORKING_BYTES = 3e8
# The values depend on the split alone, and every fold supports this design.
_ANY_ROW = RankingOptions(positives="all")


class PredictorsStage(UserLevelStage[PredictorOptions]):
    name = "predictors"
    tables = (PREDICTORS, USER_PREDICTORS, USER_PERFORMANCE, PREDICTOR_RUNS)
    section_type = PredictorOptions
    assembler = "cfmeta.stages.user_level.predictor_assembly:assemble"

    def context(self, study: Study) -> Any:
        return [super().context(study), self.section(study).names]

    def plan(self, study: Study) -> list[Task]:
        """One task a fold for the values, with no task name, and one for each algorithm."""
        baselevel, names = self.baselevel(study), self.section(study).names
        most = self.section(study).max_users
        of_users = sorted({"count", *names} - set(OF_AN_ALGORITHM))
        values = {"names": of_users, "validate": COMBINED in names, "max_users": most}
        # The regression learns from training performance, which is then needed on both sides.
        depth = (TRAINING_PERFORMANCE in names) + (COMBINED in names)
        protocols = [(p, task.variants(study.seed)) for p, task in baselevel.protocols(study.seed)]
        tasks: list[Task] = []
        for dataset in study.datasets:
            judged = judged_users(dataset, most)
            for split in dict.fromkeys(protocol.split for protocol, _ in protocols):
                protocol = Protocol(split=split, ranking=_ANY_ROW, seed=study.seed)
                cost = _SECONDS_PER_USER * judged, _WORKING_BYTES
                tasks += self.tasks(dataset, protocol, "predictors", "predict", values, cost, "")
            for protocol, variants in protocols:
                for variant in variants:
                    seconds, size = fit_cost(dataset, variant, judged)
                    parameters = {
                        "algorithm": variant.definition,
                        "depth": depth,
                        "max_users": most,
                    }
                    cost = seconds * (1 + depth), size
                    tasks += self.tasks(
                        dataset,
                        protocol,
                        variant.name,
                        "perform",
                        parameters,
                        cost,
                        variants=[variant],
                    )
        return tasks
