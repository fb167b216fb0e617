"""The clarities whose models sum a kernel over similar users or items (Wang et al., 2008).

The kernel is Gaussian in the distance between rating vectors of unit length. Users are taken
in blocks. Arrays are ratings × items × users of a block.
"""

import numpy as np
from scipy.sparse import csr_array

from cfmeta.arrays import Array, Codes, Floats, Floats32, Indices
from cfmeta.datasets.interactions import Interactions
from cfmeta.seeds import derive_seed
from cfmeta.users.blocks import block_of, blocks, times_block
from cfmeta.users.clarity import clarity, class_counts
from cfmeta.users.evidence import Evidence

BANDWIDTH = 0.9
# Up to 4,096 items all are in the vocabulary; of more, a sample that keeps their kernel this big.
_ITEM_KERNEL_CELLS = 1 << 24
_LEAST_VOCABULARY = 128
# IRUserItem costs users × items × vocabulary, which this keeps near the cost on MovieLens 1M.
_MOST_PRODUCTS = 10**11


def rat_user(evidence: Evidence) -> Floats:
    """Rating clarity with p(r|u) = Σ_i p(r|u,i) p(i|u), from similar users. Needs ratings."""
    return evidence.once(_one_sided)["RatUser"]


def rat_item(evidence: Evidence) -> Floats:
    """Rating clarity with p(r|u) = Σ_i p(r|u,i) p(i|u), from similar items. Needs ratings."""
    return evidence.once(_one_sided)["RatItem"]


def item_user(evidence: Evidence) -> Floats:
    """Item clarity with p(i|u) = Σ_r p(i|u,r) p(r|u). Needs ratings."""
    return evidence.once(_one_sided)["ItemUser"]


def ir_user(evidence: Evidence) -> Floats:
    """The mean over items of p(r|u,i)'s clarity, from similar users. Needs ratings."""
    return evidence.once(_one_sided)["IRUser"]


def ir_item(evidence: Evidence) -> Floats:
    """The mean over items of p(r|u,i)'s clarity, from similar items. Needs ratings."""
    return evidence.once(_one_sided)["IRItem"]


def ir_user_item(evidence: Evidence) -> Floats:
    """The mean over items of p(r|u,i)'s clarity, from similar users and items. Needs ratings."""
    rows, bits = evidence.rows, []
    sums = _Sums(evidence, _MOST_PRODUCTS // (len(evidence.wanted) * rows.n_items))
    # In the product of item kernel, ratings and user kernel, the longer side is summed out first.
    few_users = rows.n_users < rows.n_items
    raters = [(each @ sums.item_kernel).T if few_users else each.T.tocsr() for each in sums.rated]
    for part in sums.parts:
        near = _kernel(sums.unit, sums.unit[part])
        both = [
            each @ near if few_users else sums.item_kernel.T @ times_block(each, near)
            for each in raters
        ]
        bits.append(sums.given_item(np.stack(both)[..., : len(part)]))
    return evidence.of_wanted(np.concatenate(bits))


def _unit_vectors(rows: Interactions, owners: Codes) -> csr_array:
    """Users × items, scaled so that each of the `owners`, users or items, has length 1."""
    lengths = np.sqrt(np.bincount(owners, rows.values**2))
    return rows.matrix((rows.values / np.where(lengths, lengths, 1)[owners]).astype(np.float32))


def _kernel(left: csr_array, right: csr_array) -> Floats32:
    """Rows of `left` × a block of those of `right`. For unit vectors, ‖a − b‖² = 2 − 2·cos."""
    values = times_block(left, block_of(right))
    values -= 1
    values /= BANDWIDTH**2
    return np.exp(values, out=values)


class _Sums:
    def __init__(self, evidence: Evidence, affordable: int) -> None:
        rows, classes = evidence.rows, evidence.rating_classes
        size = max(min(_ITEM_KERNEL_CELLS // rows.n_items, affordable), _LEAST_VOCABULARY)
        size = min(size, evidence.most_items or size)
        random = np.random.default_rng(derive_seed(evidence.seed, "vocabulary"))
        self.vocabulary = np.sort(random.permutation(rows.n_items)[:size])
        ratings = _unit_vectors(rows, rows.items).T.tocsr()
        self.item_kernel = np.empty((rows.n_items, len(self.vocabulary)), np.float32)
        for part in blocks(len(self.vocabulary)):
            chosen = self.vocabulary[part]
            self.item_kernel[:, part] = _kernel(ratings, ratings[chosen])[:, : len(chosen)]
        self.item_counts = class_counts(rows.items, classes)[self.vocabulary].T[:, :, None]
        self.parts = [evidence.wanted[part] for part in blocks(len(evidence.wanted))]
        self.unit = _unit_vectors(rows, rows.users)
        self.rated = [
            rows.take(given).matrix(np.ones(given.sum(), np.float32))
            for given in (classes == rating for rating in range(len(self.item_counts)))
        ]

    def by_items(self, part: Indices) -> Floats32:
        """The kernel between a vocabulary item and those that the user gave the rating."""
        return np.stack([(rated[part] @ self.item_kernel).T for rated in self.rated])

    def given_item(self, sums: Floats32) -> Floats:
        """The mean clarity of p(r|u,i) against p(r|i), over the ratings that the item has had."""
        background = _shares(self.item_counts, 0).astype(np.float32)
        model = sums * (background > 0)
        totals = model.sum(axis=0)
        model /= np.where(totals > 0, totals, 1)
        bits = np.where(totals > 0, clarity(model, background, axis=0), 0)
        return np.asarray(bits.mean(axis=0, dtype=np.float64))


def _shares(weights: Array, axis: int) -> Array:
    totals = weights.sum(axis, keepdims=True)
    return np.asarray(weights / np.where(totals > 0, totals, 1))


def _one_sided(evidence: Evidence) -> dict[str, Floats]:
    """The five clarities that need no product of the two kernels, which costs the most."""
    sums, classes = _Sums(evidence, evidence.rows.n_items), evidence.rating_classes
    given_user = _shares(class_counts(evidence.rows.users, classes), 1)
    ratings = _shares(np.bincount(classes), 0)
    items = _shares(sums.item_counts.sum(axis=0), 0)
    rows, results = evidence.rows, []
    # Only the users who rated an item of the vocabulary count towards it.
    voters = np.unique(rows.users[np.isin(rows.items, sums.vocabulary)])
    unit = sums.unit[voters]
    raters = [rated[voters][:, sums.vocabulary].T.tocsr() for rated in sums.rated]
    for part in sums.parts:
        near, by_items = _kernel(unit, sums.unit[part]), sums.by_items(part)
        by_users = np.stack([times_block(each, near)[:, : len(part)] for each in raters])
        totals = by_items.sum(axis=1, dtype=np.float64)
        scales = given_user[part].T / np.where(totals > 0, totals, 1)
        item_model = np.einsum("riu,ru->iu", by_items, scales)
        result = {"ItemUser": clarity(item_model, items, axis=0)}
        for side, kernel_sums in (("User", by_users), ("Item", by_items)):
            model = np.einsum("riu,iu->ur", kernel_sums, item_model / kernel_sums.sum(axis=0))
            result[f"Rat{side}"] = clarity(_shares(model, 1), ratings)
            result[f"IR{side}"] = sums.given_item(kernel_sums)
        results.append(result)
    return {
        name: evidence.of_wanted(np.concatenate([result[name] for result in results]))
        for name in results[0]
    }
