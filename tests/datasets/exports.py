"""Invented events, from which the tests make exports of many shapes."""

import re
import shlex

import numpy as np
import pandas as pd


def events(users=40, each=6, items=25, seed=0):
    """Distinct pairs, in orders of three lines that share their time."""
    rng = np.random.default_rng(seed)
    size = users * each
    frame = pd.DataFrame(
        {
            "user": np.repeat(np.arange(1, users + 1), each),
            "item": np.concatenate(
                [rng.choice(items, each, replace=False) + 100 for _ in range(users)]
            ),
            "rating": rng.choice([1, 2, 3, 4, 5], size, p=[0.1, 0.15, 0.25, 0.3, 0.2]),
            "order": np.arange(size) // 3 + 5000,
        }
    )
    seconds = 1_600_000_000 + rng.choice(30_000_000, size // 3, replace=False)
    return frame.assign(time=pd.to_datetime(np.repeat(seconds, 3), unit="s"))


def csv(frame, **arguments):
    return frame.to_csv(index=False, **arguments)


def suggested(refusal, index=0):
    """One of a refusal's options, as the arguments of `ReadOptions`."""
    text = re.split(r" (?:if|to|for) (?=[^']*('[^']*'[^']*)*$)", refusal.value.options[index])[0]
    options = {}
    for flag in re.split(r" (?=--)", text):
        name, *value = shlex.split(flag)
        name = name.removeprefix("--").replace("-", "_")
        if name in ("where", "missing"):
            options[name] = [*options.get(name, []), *value]
        else:
            options[name] = value[0] if value else True
    return options
