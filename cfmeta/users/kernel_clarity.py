"""The clarities whose models sum a kernel over similar users or items (Wang et al., 2008).

The kernel is Gaussian in the distance between rating vectors of unit length. Users are taken
in blocks. Arrays are ratings × items × users of a block.
"""

import numpy as np
from scipy.sparse import csr_array

from cfmeta.arrays import Array, Floats, Floats32, Indices
from cfmeta.datasets.interactions import Interactions
from cfmeta.seeds import derive_seed
from cfmeta.users.clarity import clarity, class_counts
from cfmeta.users.evidence import Evidence, blocks

BANDWIDTH = 0.9
# Up to 4,096 items all are in the vocabulary; of more, a sample that keeps their kernel this big.
_ITEM_KERNEL_CELLS = 1 << 24
_LEAST_VOCABULARY = 128
_BLOCK_USERS = 64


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
    sums, bits = _Sums(evidence), []
    for part in sums.parts:
        # One wide product for all ratings reads the item kernel once.
        both = np.tensordot(sums.item_kernel, sums.by_users(part, sums.raters), axes=(0, 1))
        bits.append(sums.given_item(np.ascontiguousarray(both.swapaxes(0, 1))))
    return np.concatenate(bits)


def _unit_vectors(rows: Interactions) -> csr_array:
    lengths = np.sqrt(np.bincount(rows.users, rows.values**2))
    return rows.matrix((rows.values / np.where(lengths, lengths, 1)[rows.users]).astype(np.float32))


def _kernel(unit: csr_array, chosen: Indices) -> Floats32:
    """All rows × the chosen ones. For unit vectors, ‖a − b‖² = 2 − 2·cos."""
    values = np.empty((unit.shape[0], len(chosen)), np.float32)
    for part in blocks(len(chosen), 1, _BLOCK_USERS):
        values[:, part] = unit @ unit[chosen[part]].T.toarray(order="C")
    values -= 1
    values /= BANDWIDTH**2
    return np.exp(values, out=values)


class _Sums:
    def __init__(self, evidence: Evidence) -> None:
        rows, classes = evidence.rows, evidence.rating_classes
        size = max(_ITEM_KERNEL_CELLS // rows.n_items, _LEAST_VOCABULARY)
        size = min(size, evidence.most_items or size)
        random = np.random.default_rng(derive_seed(evidence.seed, "vocabulary"))
        self.vocabulary = np.sort(random.permutation(rows.n_items)[:size])
        self.item_kernel = _kernel(_unit_vectors(rows.transposed), self.vocabulary)
        self.item_counts = class_counts(rows.items, classes)[self.vocabulary].T[:, :, None]
        self.parts = list(blocks(rows.n_users, 1, _BLOCK_USERS))
        self._unit = _unit_vectors(rows)
        ones = np.ones(len(rows), np.float32)
        self._rated = [
            rows.take(classes == rating).matrix(ones[classes == rating])
            for rating in range(len(self.item_counts))
        ]
        self.raters = [matrix.T.tocsr() for matrix in self._rated]

    def by_users(self, part: slice, raters: list[csr_array]) -> Floats32:
        """For each item of `raters`, the kernel of the user and those who gave it the rating."""
        kernel = _kernel(self._unit, np.arange(part.start, part.stop))
        return np.stack([matrix @ kernel for matrix in raters])

    def by_items(self, part: slice) -> Floats32:
        """The kernel between a vocabulary item and those that the user gave the rating."""
        return np.stack([(rated[part] @ self.item_kernel).T for rated in self._rated])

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
    sums, classes = _Sums(evidence), evidence.rating_classes
    given_user = _shares(class_counts(evidence.rows.users, classes), 1)
    ratings = _shares(np.bincount(classes), 0)
    items = _shares(sums.item_counts.sum(axis=0), 0)
    raters, results = [matrix[sums.vocabulary] for matrix in sums.raters], []
    for part in sums.parts:
        by_users, by_items = sums.by_users(part, raters), sums.by_items(part)
        totals = by_items.sum(axis=1, dtype=np.float64)
        scales = given_user[part].T / np.where(totals > 0, totals, 1)
        item_model = np.einsum("riu,ru->iu", by_items, scales)
        result = {"ItemUser": clarity(item_model, items, axis=0)}
        for side, kernel_sums in (("User", by_users), ("Item", by_items)):
            model = np.einsum("riu,iu->ur", kernel_sums, item_model / kernel_sums.sum(axis=0))
            result[f"Rat{side}"] = clarity(_shares(model, 1), ratings)
            result[f"IR{side}"] = sums.given_item(kernel_sums)
        results.append(result)
    return {name: np.concatenate([result[name] for result in results]) for name in results[0]}
