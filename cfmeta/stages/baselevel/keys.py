"""A protocol as tasks' keys hold it, so that the order of a config's lists recomputes nothing."""

from typing import Any, NamedTuple

from cfmeta.datasets.interactions import Feedback
from cfmeta.evaluation.protocol import DEFAULT_MEASURES, Protocol


class KeyedProtocol(NamedTuple):
    settings: dict[str, Any]
    version: str
    formerly: dict[str, Any]
    """For `Task.formerly`: the protocol in the config's order, if that gives the same values."""


def keyed(
    protocol: Protocol, feedback: Feedback, *, tunes: bool, first: str | None = None
) -> KeyedProtocol:
    """Sort the measures and designs, and keep the objective only for a task that tunes.

    Args:
        first: A measure whose place matters to the task.
    """
    objective = protocol.tuned_by
    first = first or (objective if tunes else DEFAULT_MEASURES[protocol.task][0])
    measures = sorted(protocol.measures, key=lambda name: (name != first, name))
    designs = sorted(protocol.ranking.designs, key=lambda name: (name != "AR", name))
    ordered = protocol.model_copy(
        update={
            "measures": tuple(measures),
            "ranking": protocol.ranking.model_copy(update={"designs": tuple(designs)}),
            "objective": objective if tunes and objective != measures[0] else None,
        }
    )
    settings = ordered.model_dump(mode="json")
    as_given = protocol.model_dump(mode="json", exclude={"objective"})
    tunes_alike = (objective, designs[0]) == (protocol.measures[0], protocol.ranking.designs[0])
    is_alias = as_given != settings and (tunes_alike or not tunes)
    version = ordered.version
    if feedback == "explicit" and _uses_mid_scale(protocol):
        # Stores also hold results by the middle of a fold's training ratings, which may differ.
        version += " on the dataset's scale"
    return KeyedProtocol(settings, version, {"protocol": as_given} if is_alias else {})


def _uses_mid_scale(protocol: Protocol) -> bool:
    is_graded = any(
        name.startswith("HalfLifeUtility") for name in (*protocol.measures, protocol.tuned_by)
    )
    return protocol.task == "ranking" and (protocol.ranking.positives == "liked" or is_graded)
