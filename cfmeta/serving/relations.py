"""What a model says of single items: their nearest ones, and which led to a recommendation."""

import logging
import threading
from dataclasses import replace

import numpy as np

from cfmeta.algorithms.histories import HistoryRanker
from cfmeta.algorithms.knn import ItemKNN
from cfmeta.algorithms.models.factors import FactorModel
from cfmeta.algorithms.training import Trained, train_model
from cfmeta.arrays import Array, Codes, Floats32, Indices, Mask
from cfmeta.datasets.interactions import Interactions
from cfmeta.evaluation.measures.base import NO_ITEM
from cfmeta.evaluation.order import Order
from cfmeta.evaluation.ranker import Ranker
from cfmeta.evaluation.scorer import Block, Scorer
from cfmeta.evaluation.whole_rows import Candidates
from cfmeta.jit import kernel
from cfmeta.serving.fitted import Audience, Fitted

log = logging.getLogger(__name__)

RULES = ("own item", "repeat", "popular", "model")
_OWN_ITEM, _REPEAT, _POPULAR, _MODEL = range(len(RULES))


def nearest_items(fitted: Fitted, n: int, items: Mask) -> tuple[Codes, Floats32]:
    """Each item's first `n` among `items`, filled up with `NO_ITEM`, and their scores."""
    trained, rows = fitted.trained, fitted.positives
    singles = _singles(rows, np.arange(rows.n_items, dtype=np.int32))
    if not isinstance(fitted.recipe.algorithm, HistoryRanker) and not _has_vectors(fitted):
        log.info(
            "%s does not relate items, so they are compared by their users", fitted.recipe.name
        )
        trained = train_model(
            ItemKNN(neighbours=max(n, 100), asymmetry=0.5, chosen_by="voter"), rows
        )
    if isinstance(trained.model, FactorModel):
        vectors = trained.model.item_vectors
        units = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)
        trained = replace(trained, model=FactorModel(units, units), user_codes=trained.item_codes)
    else:
        trained = trained.for_histories(singles)
    pool = Candidates(
        Order.draw(rows.item_counts, rows.n_items, fitted.recipe.seed), items, singles
    )
    lists, scores = Ranker(Scorer(trained, singles), pool).top(singles.users, n)
    return np.where((scores > 0) & (trained.user_codes >= 0)[:, None], lists, NO_ITEM), scores


def _has_vectors(fitted: Fitted) -> bool:
    model = fitted.trained.model
    return isinstance(model, FactorModel) and model.fold_in is not None


def explain(
    fitted: Fitted, audience: Audience, lists: Codes, scores: Floats32
) -> tuple[Array, Codes]:
    """For each listed item, its place in `RULES`, and the user's item behind it or `NO_ITEM`.

    That is the item which, as a history by itself, gives the listed one the highest score. Where
    a score is a sum over the user's items, this is its largest term.
    """
    own, algorithm = audience.trained.train, fitted.recipe.algorithm
    causes = np.full(lists.shape, NO_ITEM, np.int32)
    is_shared = fitted.trained.model.same_for_all
    rules = np.full(lists.shape, _POPULAR if fitted.scores_histories or is_shared else _MODEL)
    if fitted.scores_histories and not is_shared:
        weights = np.ones(len(own), np.float32)
        if isinstance(algorithm, HistoryRanker):
            weights = algorithm.weighting(fitted.trained.train).weights(own)
        _find_causes(fitted.trained, own, weights, lists, causes)
        rules[causes != NO_ITEM] = _OWN_ITEM
    if fitted.recipe.repeats == "allow" and not is_shared:
        had = audience.seen.users.astype(np.int64) * own.n_items + audience.seen.items
        is_repeat = np.isin(np.arange(len(lists))[:, None] * own.n_items + lists, had)
        rules[is_repeat], causes[is_repeat] = _REPEAT, lists[is_repeat]
    is_popular = np.isnan(scores) | audience.is_unknown[:, None]
    rules[is_popular], causes[is_popular] = _POPULAR, NO_ITEM
    return rules, causes


def _find_causes(
    trained: Trained, own: Interactions, weights: Floats32, lists: Codes, causes: Codes
) -> None:
    items = np.flatnonzero((own.item_counts > 0) & (trained.item_codes >= 0)).astype(np.int32)
    singles, order = _singles(own, items), own.item_order
    holders = np.append(0, np.cumsum(own.item_counts)), own.users[order], weights[order]
    columns = np.append(trained.item_codes, np.int32(NO_ITEM))[lists]
    best, lock = np.zeros(lists.shape, np.float32), threading.Lock()

    def keep_best(block: Block) -> None:
        with lock:
            _keep_best(items[block.places], block.scores, *holders, columns, best, causes)

    Scorer(trained.for_histories(singles), singles).visit(singles.users, keep_best)


def _singles(like: Interactions, items: Codes) -> Interactions:
    """A history for each item, of that item alone, just now."""
    users, ones = np.arange(len(items), dtype=np.int32), np.ones(len(items))
    values = ones * like.values.max(initial=1) if like.feedback == "explicit" else ones
    times = None if like.cut is None else ones * like.cut
    shape = len(items), like.n_items
    return Interactions(users, items, values, *shape, like.feedback, times, scale=like.scale)


@kernel
def _keep_best(
    items: Codes,
    scores: Floats32,
    starts: Indices,
    users: Codes,
    weights: Floats32,
    columns: Codes,
    best: Floats32,
    causes: Codes,
) -> None:
    """The lower code wins a tie, so the order of the blocks does not matter."""
    for row, item in enumerate(items):
        for entry in range(starts[item], starts[item + 1]):
            user = users[entry]
            for place, column in enumerate(columns[user]):
                term = weights[entry] * scores[row, column] if column >= 0 else np.float32(0)
                so_far = best[user, place]
                if term > so_far or (term == so_far and item < causes[user, place]):
                    best[user, place], causes[user, place] = term, item
