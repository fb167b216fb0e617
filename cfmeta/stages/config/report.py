"""The `report:` section of a config."""

from cfmeta.settings import OneOrMore, Settings


class ReportSection(Settings):
    title: str = "cfmeta study"
    focus: str | None = None
    """The algorithm to test against every rival; by default, the best of each dataset."""
    measures: OneOrMore[str] | None = None
    """Stored measures or targets that findings and figures are for; by default, a task's first."""
