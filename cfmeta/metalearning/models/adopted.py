"""Learners from elsewhere: a `Learner` of a user's own, or any scikit-learn regressor."""

import inspect
from dataclasses import dataclass, field, make_dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import clone, is_regressor

from cfmeta.arrays import Floats
from cfmeta.metalearning.models.aslib import Regressions
from cfmeta.metalearning.models.base import Learner


@dataclass(kw_only=True, eq=False)
class AdoptedRegressions(Regressions):
    """A copy of a scikit-learn regressor for each algorithm's score."""

    library = "scikit-learn"
    prototype: ClassVar[Any]
    passed_on: ClassVar[dict[str, str]]
    """The regressor's name for each field that it takes."""

    def set_params(self, **parameters: Any) -> Self:
        """A name such as `svr__C` is a field here, not a path."""
        for name, value in parameters.items():
            setattr(self, name, value)
        return self

    def _regress(self, features: Floats, targets: Floats) -> Any:
        parameters = {theirs: getattr(self, ours) for ours, theirs in self.passed_on.items()}
        seeds = filter(_is_seed, self.prototype.get_params())
        parameters |= dict.fromkeys(seeds, self.random_state % 2**32)
        return [clone(self.prototype).set_params(**parameters).fit(features, y) for y in targets.T]

    def _estimate(self, model: Any, features: Floats) -> Floats:
        return np.column_stack([regressor.predict(features) for regressor in model])


def as_learner(plugin: Any) -> type[Learner]:
    """A regressor may be a class or an instance, such as a pipeline."""
    if inspect.isclass(plugin) and issubclass(plugin, Learner):
        if inspect.isabstract(plugin):
            raise TypeError(f"it lacks {', '.join(sorted(plugin.__abstractmethods__))}")
        # Its own fields count even without the decorator.
        is_bare = "__dataclass_fields__" not in vars(plugin)
        return dataclass(plugin, kw_only=True, eq=False) if is_bare else plugin
    prototype: Any = plugin() if inspect.isclass(plugin) else plugin
    if not (hasattr(prototype, "__sklearn_tags__") and is_regressor(prototype)):
        raise TypeError("it is neither a `Learner` nor a scikit-learn regressor")
    defaults = prototype.get_params()
    passed_on = {
        f"regressor_{name}" if hasattr(Learner, name) or name == "selection" else name: name
        for name, value in defaults.items()
        if _is_plain(value) and not _is_seed(name)
    }
    return make_dataclass(
        type(prototype).__name__,
        [(ours, Any, field(default=defaults[theirs])) for ours, theirs in passed_on.items()],
        bases=(AdoptedRegressions,),
        namespace={
            "prototype": prototype,
            "passed_on": passed_on,
            "__doc__": AdoptedRegressions.__doc__,
        },
        kw_only=True,
        eq=False,
    )


def _is_seed(name: str) -> bool:
    return name.rpartition("__")[2] == "random_state"


def _is_plain(value: Any) -> bool:
    """Whether a config and a task's key can hold it."""
    if isinstance(value, tuple):
        return all(map(_is_plain, value))
    return isinstance(value, str | int | float | None)
