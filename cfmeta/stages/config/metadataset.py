"""The `metadataset:` section of a config."""

from cfmeta.errors import InputError
from cfmeta.metalearning.targets import PARETO
from cfmeta.registry import unknown_name
from cfmeta.settings import OneOrMore, Settings


class MetadatasetSection(Settings):
    targets: OneOrMore[str] | None = None
    """Measures, or `pareto`. By default every measure, and `pareto` where a task has several."""
    pareto: OneOrMore[str] | None = None
    """The measures of the Pareto fronts; by default, all of a task's."""

    def require_among(self, measures: set[str]) -> None:
        for name in (*(self.targets or ()), *(self.pareto or ())):
            if measures and name not in measures and name != PARETO:
                problem = unknown_name("measure", name, {*measures, PARETO})
                raise InputError(f"metadataset: {problem}")
