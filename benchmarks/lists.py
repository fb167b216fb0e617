"""The default answer's lists as a user gets them, and measures that share no code with cfmeta."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from benchmarks.processes import run_python


def pairs_of(matrix: csr_matrix) -> pd.DataFrame:
    return pd.DataFrame(dict(zip(("user", "item"), matrix.nonzero(), strict=True)))


def cfmeta_lists(
    train: csr_matrix, family: str, top: int, program: str = "cfmeta"
) -> tuple[np.ndarray, dict]:
    """From two commands, whose start-up counts too."""
    with tempfile.TemporaryDirectory() as name:
        rows, model, output = (Path(name, part) for part in ("rows.csv", "model", "lists.csv"))
        pairs_of(train).to_csv(rows, index=False)
        commands = (
            ("recommend", rows, "--leave-out", family, "--save", model),
            ("predict", "--model", model, "--top", top, "--output", output),
        )
        seconds = sum(run_python("-m", program, *command).cpu_seconds for command in commands)
        listed = pd.read_csv(output)
        pick = json.loads((model / "model.json").read_bytes())["recipe"]["name"]
    lists = np.full((train.shape[0], top), -1)
    lists[listed["user"], listed["rank"] - 1] = listed["item"]
    return lists, {"cpu_seconds": seconds, "pick": pick}


def recall(lists: np.ndarray, test: csr_matrix) -> float:
    hits, counts = _gains(lists, test, np.ones(lists.shape[1]))
    return float((hits / counts).mean())


def ndcg(lists: np.ndarray, test: csr_matrix) -> float:
    discounts = 1 / np.log2(np.arange(lists.shape[1]) + 2)
    gains, counts = _gains(lists, test, discounts)
    return float((gains / discounts.cumsum()[np.minimum(counts, len(discounts)) - 1]).mean())


def _gains(lists: np.ndarray, test: csr_matrix, worth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each user with test rows, what their hits are worth, and how many rows they have."""
    users, items = test.nonzero()
    gains, counts = np.bincount(users, (lists[users] == items[:, None]) @ worth), np.bincount(users)
    return gains[counts > 0], counts[counts > 0]
