"""Stored results are keyed by an algorithm's version, so scores must not change without it.

After raising a version, pin the new scores with `python -m tests.algorithms.test_pinned`.
"""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from cfmeta.algorithms.builtin import BUILTIN
from cfmeta.algorithms.training import train_model
from tests.synthetic import random_ratings

PINS = Path(__file__).with_name("pinned.json")
# A hinge turns a last-bit difference between processors into a whole step, given time.
SHORTENED = {"SMRMF": {"epochs": 1}}


def pin(name):
    """A few scores of the default configuration, and the spread of them all."""
    train = random_ratings(seed=5, users=150, items=90, density=0.2)
    links = np.argwhere(np.random.default_rng(5).random((150, 150)) < 0.03)
    train = replace(train, links=links, times=np.random.default_rng(5).random(len(train)))
    trained = train_model(BUILTIN[name](**SHORTENED.get(name, {})), train, 7)
    scores = np.nan_to_num(trained.score_users(np.arange(train.n_users, dtype=np.int32)))
    numbers = [*scores[[0, 40, 80, 120], [1, 5, 9, 30]], scores.mean(), scores.std()]
    return {"version": BUILTIN[name].version, "scores": [float(f"{x:.6g}") for x in numbers]}


@pytest.mark.parametrize("name", list(BUILTIN))
def test_scores_change_only_with_the_version(name):
    pinned, now = json.loads(PINS.read_text())[name], pin(name)
    assert now["version"] == pinned["version"], "pin the new version's scores"
    # Other processors round differently, and training amplifies that a little.
    tolerance = 1e-5 + 3e-3 * pinned["scores"][-1]
    assert now["scores"] == pytest.approx(pinned["scores"], abs=tolerance), "raise the version"


if __name__ == "__main__":
    pins = json.loads(PINS.read_text()) if PINS.exists() else {}
    for name in BUILTIN:
        if pins.get(name, {}).get("version") != BUILTIN[name].version:
            pins[name] = pin(name)
    lines = (f"  {json.dumps(name)}: {json.dumps(pins[name])}" for name in BUILTIN)
    PINS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
