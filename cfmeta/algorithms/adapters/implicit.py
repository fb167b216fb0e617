"""The `implicit` library's algorithms, on one CPU thread."""

import inspect
import warnings
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from implicit import nearest_neighbours
from implicit.cpu import als, bpr, lmf
from implicit.recommender_base import ModelFitError
from implicit.utils import ParameterWarning
from scipy.sparse import csr_array, csr_matrix

from cfmeta.algorithms.adapters.signature import adapt
from cfmeta.algorithms.base import Algorithm, Cost, Model, Size
from cfmeta.algorithms.histories import Weighting
from cfmeta.algorithms.models.factors import FactorModel
from cfmeta.arrays import Codes, Floats32
from cfmeta.datasets.interactions import Interactions
from cfmeta.errors import Diverged


class _ImplicitAdapter(Algorithm):
    version = 2
    library_type: ClassVar[Any]
    use_counts: bool = False
    """Pass counts as confidence. Ratings never are: the library reads negatives as dislikes."""

    def fit(self, train: Interactions, seed: int) -> Model:
        weighted = self.use_counts and train.feedback in ("counts", "log")
        matrix = csr_matrix(train.matrix(train.values if weighted else np.ones(len(train))))
        arguments = self.model_dump(exclude={"use_counts"}) | {"num_threads": 1}
        if "random_state" in inspect.signature(self.library_type).parameters:
            arguments["random_state"] = seed
        with warnings.catch_warnings():
            # Its weighting functions hand its own `fit` a format that it warns about.
            warnings.simplefilter("ignore", ParameterWarning)
            model = self.library_type(**arguments)
            try:
                model.fit(matrix.copy(), show_progress=False)
            except ModelFitError as error:
                raise Diverged(str(error)) from error
        if isinstance(model, nearest_neighbours.ItemItemRecommender):
            similarity = csr_array(model.similarity, dtype=np.float32)
            return _ImplicitNeighbours(csr_array(matrix, dtype=np.float32), similarity, weighted)
        factors = FactorModel(model.user_factors, model.item_factors)
        return factors.folding_linearly(Weighting(), train)

    def cost(self, size: Size) -> Cost:
        work = getattr(self, "factors", 10) * getattr(self, "iterations", 10)
        return Cost(seconds=5e-9 * work * size.rows)


@dataclass(frozen=True, eq=False)
class _ImplicitNeighbours(Model):
    profiles: csr_array
    similarity: csr_array
    weighted: bool

    def score_users(self, users: Codes) -> Floats32:
        return self._score(self.profiles[users])

    def score_histories(self, histories: Interactions) -> Floats32:
        values = histories.values if self.weighted else np.ones(len(histories))
        return self._score(histories.matrix(values.astype(np.float32)))

    def _score(self, profiles: csr_array) -> Floats32:
        scores: Floats32 = (profiles @ self.similarity).toarray()
        # The library leaves out an item that no neighbour votes for.
        scores[scores == 0] = np.nan
        return scores


ALGORITHMS = {
    library_type.__name__: adapt(
        library_type,
        _ImplicitAdapter,
        managed=("dtype", "use_native", "calculate_training_loss", "num_threads", "random_state"),
    )
    for library_type in (
        als.AlternatingLeastSquares,
        bpr.BayesianPersonalizedRanking,
        lmf.LogisticMatrixFactorization,
        nearest_neighbours.ItemItemRecommender,
        nearest_neighbours.CosineRecommender,
        nearest_neighbours.TFIDFRecommender,
        nearest_neighbours.BM25Recommender,
    )
}
