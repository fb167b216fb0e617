"""The ensembles stage: dynamic and learnt mixes of recommenders against static ones."""

from cfmeta.algorithms.variants import Variant
from cfmeta.errors import InputError, Skipped
from cfmeta.registry import unknown_name
from cfmeta.runner.task import Task
from cfmeta.stages.config.user_level import EnsemblesSection
from cfmeta.stages.stage import Assembled, Finished
from cfmeta.stages.study import Study
from cfmeta.stages.user_level.stage import (
    UserLevelStage,
    fit_cost,
    judged_users,
    result_rows,
    run_rows,
)
from cfmeta.stages.user_level.tables import (
    ENSEMBLE_CONDITIONS,
    ENSEMBLE_RUNS,
    ENSEMBLE_TESTS,
    ENSEMBLES,
)
from cfmeta.users.score_cache import CACHE_BYTES

_SECONDS_PER_SCORE = 1e-7


class EnsemblesStage(UserLevelStage[EnsemblesSection]):
    name = "ensembles"
    tables = (ENSEMBLES, ENSEMBLE_TESTS, ENSEMBLE_CONDITIONS, ENSEMBLE_RUNS)
    section_type = EnsemblesSection
    follows_first_measure = True
    assembler = f"{__name__}:assemble"

    def check(self, study: Study) -> None:
        super().check(study)
        try:
            self._ensembles(study)
        except Skipped as reason:
            raise InputError(f"ensembles: {reason}") from None

    def plan(self, study: Study) -> list[Task]:
        baselevel, ensembles = self.baselevel(study), self._ensembles(study)
        assert baselevel.ranking is not None
        options = self.section(study).model_dump(mode="json", exclude={"members"})
        tasks: list[Task] = []
        for protocol in baselevel.ranking.protocol(baselevel.split, study.seed).by_split():
            for dataset in study.datasets:
                judged = judged_users(dataset, options["max_users"])
                for variants in ensembles:
                    costs = [fit_cost(dataset, variant, judged) for variant in variants]
                    scores = judged * dataset.summary.items * len(variants)
                    seconds = 3 * sum(seconds for seconds, _ in costs) + _SECONDS_PER_SCORE * scores
                    size = sum(size for _, size in costs) + min(4 * scores, CACHE_BYTES)
                    members = [[variant.name, variant.definition] for variant in variants]
                    name = "+".join(variant.name for variant in variants)
                    parameters = {"members": members, "options": options}
                    tasks += self.tasks(
                        dataset,
                        protocol,
                        name,
                        "mix",
                        parameters,
                        (seconds, size),
                        variants=variants,
                    )
        return tasks

    def _ensembles(self, study: Study) -> list[list[Variant]]:
        ranking = self.baselevel(study).ranking
        variants = {each.name: each for each in ranking.variants(study.seed)} if ranking else {}
        if len(variants) < 2:
            raise Skipped("an ensemble needs two or more algorithms under `baselevel: ranking:`")
        members = self.section(study).members
        if not members:
            # Random gives all items one score, which adds nothing to a mix.
            useful = [name for name, variant in variants.items() if variant.base != "Random"]
            first, *others = useful if len(useful) > 1 else variants
            members = tuple(dict.fromkeys([*((name, first) for name in others), (*others, first)]))
        for name in (name for names in members for name in names if name not in variants):
            raise unknown_name("`baselevel: ranking:` algorithm", name, variants)
        return [[variants[name] for name in names] for names in members]


def assemble(study: Study, finished: Finished) -> Assembled:
    return {
        ENSEMBLES: result_rows(finished, "values", "ensemble"),
        ENSEMBLE_TESTS: result_rows(finished, "tests", "ensemble"),
        ENSEMBLE_CONDITIONS: result_rows(finished, "conditions", "ensemble"),
        ENSEMBLE_RUNS: run_rows(finished),
    }
