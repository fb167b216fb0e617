"""The one cache of work on a fold, such as a Gram matrix that an algorithm's variants share."""

import threading
import weakref
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from cfmeta.jit import working_clock
from cfmeta.threads import Tally

T = TypeVar("T")


@dataclass
class _Piece:
    lock: threading.Lock = field(default_factory=threading.Lock)
    value: Any = None
    seconds: float | None = None
    """None until there is a value."""


_shelves: weakref.WeakKeyDictionary[Any, dict[str, dict[Hashable, _Piece]]]
_shelves = weakref.WeakKeyDictionary()
_shelves_lock = threading.Lock()
_reused = Tally()


def charged_clock() -> float:
    """CPU seconds so far, counting reused work as if it had been done again."""
    return working_clock() + _reused.seconds


def shared(
    owner: Any, key: Hashable, compute: Callable[[], T], *, shelf: str = "", kept: int = 2
) -> T:
    """`compute()`, or its earlier result for this very owner, such as `train`, and this key.

    Do not modify the result. It is freed with the owner, so it must not refer to the owner.
    Threads that ask at once wait for one computation.

    Args:
        shelf: Work can take items² memory, so each shelf holds only its latest `kept` results.
    """
    with _shelves_lock:
        pieces = _shelves.setdefault(owner, {}).setdefault(shelf, {})
        piece = pieces[key] = pieces.pop(key, _Piece())
        while len(pieces) > kept:
            del pieces[next(iter(pieces))]
    with piece.lock:
        if piece.seconds is None:
            start = charged_clock()
            piece.value = compute()
            piece.seconds = charged_clock() - start
        else:
            _reused.add(piece.seconds)
    return cast(T, piece.value)


def latest(owner: Any, shelf: str, key: Hashable, compute: Callable[[], T]) -> T:
    """As `shared`, on a shelf that holds one result."""
    return shared(owner, key, compute, shelf=shelf, kept=1)
