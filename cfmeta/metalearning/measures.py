"""How good predicted rankings are, with one value a dataset.

Arrays are datasets × algorithms. Ranks are better when lower and scores when higher. An algorithm
that is NaN in the truth is left out, and one that is NaN in the prediction comes last. Where a
prediction ties, a measure of the top places takes its mean over all ways to break the tie.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np

from cfmeta.arrays import Floats
from cfmeta.metalearning.ranks import (
    average_ranks,
    min_max,
    pair_signs,
    rank_merit,
    row_range,
    shortfall,
)
from cfmeta.metalearning.targets import Target


def tau(ranks: Floats, predicted: Floats) -> Floats:
    """Kendall's tau-b. NaN if the truth is all ties, and 0 if only the prediction is."""
    return _cosine(pair_signs(ranks), pair_signs(_scored(ranks, predicted)))


def spearman(ranks: Floats, predicted: Floats) -> Floats:
    """Spearman's correlation. NaN if the truth is all ties, and 0 if only the prediction is."""
    return _cosine(rank_merit(ranks) - 0.5, rank_merit(_scored(ranks, predicted)) - 0.5)


def hit(ranks: Floats, predicted: Floats) -> Floats:
    """Whether the top pick is among the best."""
    return _of_top_pick(np.where(np.isnan(ranks), np.nan, ranks == row_range(ranks)[0]), predicted)


def regret(scores: Floats, predicted: Floats) -> Floats:
    """(best − picked) / (best − worst); 0 if all score alike."""
    return _of_top_pick(1 - min_max(scores), predicted)


def relative_regret(scores: Floats, predicted: Floats) -> Floats:
    """|best − picked| / |best|. Negate scores that are better when lower."""
    losses = shortfall(scores)
    undefined = (np.isnan(losses) != np.isnan(scores)).any(axis=1)
    return np.where(undefined, np.nan, _of_top_pick(losses, predicted))


def ndcg(ranks: Floats, predicted: Floats) -> Floats:
    """NDCG of the first N places, in column N − 1. Gains fall evenly from 1 (best) to 0 (worst)."""
    gains = rank_merit(ranks)
    discounts = 1 / np.log2(np.arange(ranks.shape[1]) + 2)
    found = np.zeros(ranks.shape)
    for row, first, tied in _tied_blocks(gains, predicted):
        found[row, first : first + len(tied)] = sum(tied) / len(tied)
    ideal = np.cumsum(np.nan_to_num(-np.sort(-gains, axis=1)) * discounts, axis=1)
    return np.cumsum(found * discounts, axis=1) / np.where(ideal > 0, ideal, np.nan)


def impact(scores: Floats, predicted: Floats) -> Floats:
    """The best score among the first t places, in column t − 1."""
    found = np.full(scores.shape, np.nan)
    for row, first, tied in _tied_blocks(scores, predicted):
        so_far = found[row, first - 1] if first else -np.inf
        ascending = sorted(max(score, so_far) for score in tied)
        for drawn in range(1, len(tied) + 1):
            # The k-th lowest is the best of those drawn when all the others come from below it.
            draws = math.comb(len(tied), drawn)
            found[row, first + drawn - 1 :] = ascending[-1] - sum(
                (ascending[-1] - score) * (math.comb(k, drawn - 1) / draws)
                for k, score in enumerate(ascending)
            )
    return found


CRITERIA: dict[str, Callable[[Floats, Floats], Floats]] = {"tau": tau, "hit": hit}
"""What hyperparameters can be chosen by."""

LOWER_IS_BETTER = frozenset({"regret", "relative_regret"})


def measure_all(target: Target, predicted: Floats, baseline: Floats) -> dict[str, Floats]:
    """Every measure: a value a dataset, or datasets × thresholds.

    `headroom` is how far the baseline's impact lies from the best score. `lift` is the gain over
    the baseline as a percentage of the mean headroom, so that its mean is the share of the
    possible gain that was won. Dividing by each dataset's own headroom would drop the datasets on
    which the baseline is right, and with them most losses.
    """
    ranks, scores = target.ranks, target.scores
    parts = {
        name: (performance.sign, np.where(np.isnan(ranks), np.nan, performance.scores()))
        for name, performance in target.measures.items()
    }
    reached, reached_by_baseline = impact(scores, predicted), impact(scores, baseline)
    headroom = row_range(scores)[1] - reached_by_baseline
    mean_headroom = headroom.mean(axis=0)
    values = {
        "tau": tau(ranks, predicted),
        "spearman": spearman(ranks, predicted),
        "hit": hit(ranks, predicted),
        "regret": regret(scores, predicted),
        "relative_regret": np.mean([relative_regret(s, predicted) for _, s in parts.values()], 0),
        "ndcg": ndcg(ranks, predicted),
        "impact": reached,
        "headroom": headroom,
        "lift": 100
        * (reached - reached_by_baseline)
        / np.where(mean_headroom, mean_headroom, np.nan),
    }
    for name, (sign, part) in parts.items():
        values["impact" if len(parts) == 1 else f"impact:{name}"] = sign * impact(part, predicted)
    return values


def _scored(truth: Floats, predicted: Floats) -> Floats:
    """The predicted order of the algorithms that count."""
    return average_ranks(np.where(np.isnan(truth), np.nan, np.nan_to_num(predicted, nan=np.inf)))


def _cosine(truth: Floats, predicted: Floats) -> Floats:
    truth, predicted = (np.where(np.isnan(side), 0, side) for side in (truth, predicted))
    truth_norm = (truth**2).sum(axis=1)
    norms = np.sqrt(truth_norm * (predicted**2).sum(axis=1))
    cosine = (truth * predicted).sum(axis=1) / np.where(norms > 0, norms, 1)
    return np.where(truth_norm > 0, cosine, np.nan)


def _of_top_pick(values: Floats, predicted: Floats) -> Floats:
    order = _scored(values, predicted)
    picked = order == row_range(order)[0]
    count = picked.sum(axis=1)
    mean: Floats = np.where(picked, values, 0).sum(axis=1) / np.where(count, count, np.nan)
    return mean


def _tied_blocks(values: Floats, predicted: Floats) -> Iterator[tuple[int, int, list[float]]]:
    """In predicted order: a row, a place from 0, and the values of the algorithms tied there."""
    for row, order in enumerate(_scored(values, predicted).tolist()):
        blocks: dict[float, list[float]] = {}
        for rank, value in zip(order, values[row].tolist(), strict=True):
            if not math.isnan(rank):
                blocks.setdefault(rank, []).append(value)
        for rank, tied in sorted(blocks.items()):
            yield row, int(rank - (len(tied) + 1) / 2), tied
