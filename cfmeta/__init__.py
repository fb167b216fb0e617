"""Which collaborative-filtering algorithm should I use on this data?"""

import pkgutil
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cfmeta.datasets.reading import read_dataset
    from cfmeta.evaluation.trial import evaluate
    from cfmeta.selection.recommend import recommend
    from cfmeta.serving.recommender import fit, load

__all__ = ["evaluate", "fit", "load", "read_dataset", "recommend"]

# Each is imported when first used, so that the command line starts quickly.
_MODULES = {
    "evaluate": "evaluation.trial",
    "fit": "serving.recommender",
    "load": "serving.recommender",
    "read_dataset": "datasets.reading",
    "recommend": "selection.recommend",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return pkgutil.resolve_name(f"{__name__}.{_MODULES[name]}:{name}")


def __dir__() -> list[str]:
    return [*globals(), *__all__]
