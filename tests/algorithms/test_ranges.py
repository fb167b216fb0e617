"""The search ranges that parameters declare."""

from typing import Annotated

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfmeta.algorithms.base import Algorithm
from cfmeta.algorithms.builtin import BUILTIN
from cfmeta.algorithms.ranges import Choices, Range, ranges_of


@pytest.mark.parametrize("name", list(BUILTIN))
def test_ranges_are_valid_and_hold_the_default(name):
    kind = BUILTIN[name]
    for parameter, span in ranges_of(kind, timed=True).items():
        default = kind.model_fields[parameter].default
        if isinstance(span, Choices):
            values = span.values
            assert default in values
        else:
            values = [span.at(position) for position in (0, 0.37, 1)]
            assert not default or span.low <= default <= span.high
        for value in values:
            assert getattr(kind(**{parameter: value}), parameter) == value


@pytest.mark.parametrize("name", list(BUILTIN))
def test_time_is_searched_only_on_request_and_never_bought(name):
    assert not ranges_of(BUILTIN[name]).keys() & {"half_life", "recency"}
    assert not ranges_of(BUILTIN[name], timed=True).keys() & {"epochs", "tolerance", "max_items"}


def test_a_plug_in_declares_ranges_that_do_not_limit_it():
    class Mine(Algorithm):
        depth: Annotated[int | None, Range(1, 8)] = None
        rate: Annotated[float, Range(1, 100, log=True, timed=True)] = 2
        kind: Annotated[str, Choices(("a", "b"))] = "a"
        epochs: int = 3

        def fit(self, train, seed):
            raise NotImplementedError

    untimed = {"depth": Range(1, 8, whole=True), "kind": Choices(("a", "b"))}
    assert ranges_of(Mine(depth=99, kind="c")) == untimed
    assert ranges_of(Mine, timed=True) == untimed | {"rate": Range(1, 100, log=True, timed=True)}


def test_positions_by_hand():
    span = Range(1, 1000, log=True)
    assert [span.at(position) for position in (-1, 0, 0.5, 1, 2)] == [1, 1, 31.6, 1000, 1000]
    assert [span.position(value) for value in (0, 10, None)] == pytest.approx([0, 1 / 3, 1])
    assert Range(0, 0.8).at(1 / 3) == 0.267
    assert Range(1, 6, whole=True).at(0.45) == 3


@given(st.floats(1e-6, 1e6), st.floats(1.0001, 1e6), st.booleans(), st.floats(0, 1))
def test_rounding_moves_a_value_little_however_narrow_the_range(low, ratio, log, position):
    span = Range(low, low * ratio, log=log)
    assert span.low <= span.at(position) <= span.high
    assert span.position(span.at(position)) == pytest.approx(position, abs=0.01)
