"""Expensive work that variants of an algorithm share, such as a Gram matrix."""

import weakref
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from cfmeta.datasets.interactions import Interactions
from cfmeta.jit import working_clock

T = TypeVar("T")

# Shared work can take items² memory, so only the latest few pieces are kept.
_PIECES_KEPT = 2


@dataclass
class _Piece:
    value: Any
    seconds: float


_pieces: weakref.WeakKeyDictionary[Interactions, dict[Hashable, _Piece]]
_pieces = weakref.WeakKeyDictionary()
_reused_seconds = 0.0


def charged_clock() -> float:
    """CPU seconds so far, counting reused work as if it had been done again."""
    return working_clock() + _reused_seconds


def shared(train: Interactions, key: Hashable, compute: Callable[[], T]) -> T:
    """`compute()`, or its earlier result for this very `train` and key. Do not modify it."""
    global _reused_seconds
    pieces = _pieces.setdefault(train, {})
    if piece := pieces.pop(key, None):
        _reused_seconds += piece.seconds
    else:
        start = charged_clock()
        piece = _Piece(compute(), charged_clock() - start)
    pieces[key] = piece
    while len(pieces) > _PIECES_KEPT:
        del pieces[next(iter(pieces))]
    return cast(T, piece.value)
