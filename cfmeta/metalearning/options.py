"""The options of validation, which a config needs without waiting for scikit-learn."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class ValidationOptions:
    selection: Sequence[float | None] = (0.7, 0.95)
    """Thresholds of correlation feature selection to choose among; None keeps every feature."""
    log: bool = True
    """Whether features are compressed by sign(x)·log(1 + |x|) before they are standardised."""
    inner_folds: int = 5
    """The training groups are dealt into this many folds, or one each if they are fewer."""
    seed: int = 1
