"""The `report:` section of a config."""

from cfmeta.settings import Settings


class ReportSection(Settings):
    title: str = "cfmeta study"
