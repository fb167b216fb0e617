"""The `metafeatures:` section of a config."""

from typing import Annotated

from pydantic import Field, PositiveInt, field_validator

from cfmeta.metafeatures import landmarkers
from cfmeta.metafeatures.graph.constants import DELTA, THETA
from cfmeta.metafeatures.sets import COMPREHENSIVE, SETS, set_names, set_version
from cfmeta.registry import unknown_name
from cfmeta.settings import OneOrMore, Settings
from cfmeta.stages.config.paths import Pluggable


class MetafeaturesSection(Settings):
    sets: OneOrMore[Pluggable] = ("RM",)
    sample: landmarkers.SampleKind = "rows"
    """What the landmarkers' sample draws: rows, or users with their whole profiles."""
    sample_share: float = Field(default=0.1, gt=0, le=1)
    theta: OneOrMore[PositiveInt] = (THETA,)
    """The number of nodes that cf2vec samples."""
    delta: OneOrMore[Annotated[int, Field(ge=0, le=100)]] = (DELTA,)
    """The rounds of cf2vec's relabelling. Labels are stored up to the largest."""

    @field_validator("sets")
    @classmethod
    def _check_sets(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in names:
            if name in SETS:
                set_version(name)  # Loads a plug-in.
            elif name not in set_names():
                raise unknown_name(SETS.kind, name, set_names())
        return names

    @property
    def computed(self) -> list[str]:
        """The sets to extract, with CM's three in its place."""
        parts = (COMPREHENSIVE if name == "CM" else [name] for name in self.sets)
        return sorted({name for names in parts for name in names})

    @property
    def landmarker_forms(self) -> list[str]:
        return [name for name in self.computed if name in landmarkers.FORMS]
