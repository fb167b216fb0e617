"""What a model says of single items: their nearest ones, and which led to a recommendation."""

import logging
import threading
from contextlib import nullcontext
from dataclasses import replace

import numpy as np

from cfmeta.algorithms.base import Algorithm
from cfmeta.algorithms.histories import HistoryRanker, Weighting
from cfmeta.algorithms.knn import ItemKNN
from cfmeta.algorithms.mix.model import MixModel
from cfmeta.algorithms.models.factors import FactorModel
from cfmeta.algorithms.training import Trained, train_model
from cfmeta.algorithms.variants import variant_named
from cfmeta.arrays import Array, Codes, Floats32, Indices, Mask
from cfmeta.datasets.interactions import COLD, Interactions
from cfmeta.evaluation.measures.base import NO_ITEM
from cfmeta.evaluation.order import Order
from cfmeta.evaluation.ranker import Ranker
from cfmeta.evaluation.scorer import Block, Scorer, for_blocks
from cfmeta.evaluation.whole_rows import Candidates
from cfmeta.jit import kernel
from cfmeta.serving.fitted import Audience, Fitted
from cfmeta.threads import use_threads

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
    a score is a sum over the user's items, this is its largest term. A mix is first asked which of
    its members and rules counted most.
    """
    causes = np.full(lists.shape, NO_ITEM, np.int32)
    model, own = fitted.trained.model, audience.trained.train
    rules = np.full(
        lists.shape, _POPULAR if fitted.scores_histories or model.same_for_all else _MODEL
    )
    columns = np.append(fitted.trained.item_codes, np.int32(COLD))[lists]
    may_repeat = np.full(lists.shape, not model.same_for_all)
    if fitted.scores_histories and isinstance(model, MixModel):
        sources = _sources(model, fitted.trained.known_rows(own), columns)
        for name, member in model.panel.members.items():
            trained, asked = (
                replace(fitted.trained, model=member),
                np.where(sources == name, columns, COLD),
            )
            _find_causes(trained, variant_named(name).candidates[0], own, asked, causes)
        may_repeat = sources != "Trending"
    elif fitted.scores_histories:
        _find_causes(fitted.trained, fitted.recipe.algorithm, own, columns, causes)
    rules[causes != NO_ITEM] = _OWN_ITEM
    if fitted.recipe.repeats == "allow":
        had = audience.seen.users.astype(np.int64) * own.n_items + audience.seen.items
        is_repeat = may_repeat & np.isin(np.arange(len(lists))[:, None] * own.n_items + lists, had)
        rules[is_repeat], causes[is_repeat] = _REPEAT, lists[is_repeat]
    is_popular = np.isnan(scores) | (audience.trained.user_codes == COLD)[:, None]
    rules[is_popular], causes[is_popular] = _POPULAR, NO_ITEM
    return rules, causes


def _sources(model: MixModel, histories: Interactions, columns: Codes) -> Array:
    sources = np.empty(columns.shape, object)

    def find(users: Indices) -> None:
        sources[users] = model.sources(histories.of_users(users), columns[users])

    with nullcontext() if model.thread_safe else use_threads(1):
        for_blocks(find, np.flatnonzero(histories.user_counts), histories.n_items)
    return sources


def _find_causes(
    trained: Trained, algorithm: Algorithm, own: Interactions, columns: Codes, causes: Codes
) -> None:
    """Fill in `causes` where `columns` has a code of the model."""
    if trained.model.same_for_all or not (columns != COLD).any():
        return
    weighting = (
        algorithm.weighting(trained.train) if isinstance(algorithm, HistoryRanker) else Weighting()
    )
    items = np.flatnonzero((own.item_counts > 0) & (trained.item_codes >= 0)).astype(np.int32)
    singles, order = _singles(own, items), own.item_order
    starts = np.append(0, np.cumsum(own.item_counts))
    holders = starts, own.users[order], weighting.weights(own)[order]
    best, lock = np.zeros(columns.shape, np.float32), threading.Lock()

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
