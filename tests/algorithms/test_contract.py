import functools

import pytest

from cfmeta.algorithms.contract import AlgorithmContract
from cfmeta.algorithms.lookup import algorithm_names, build_algorithm

# These score a user's items in the same order for everybody, or at random.
UNPERSONALISED = {
    *("GA", "IA", "UA", "UIB", "LearntBaseline", "MP", "Random", "SlopeOne"),
    *("Trending", "BuyAgain", "Drifting"),
    *("surprise.NormalPredictor", "surprise.BaselineOnly", "surprise.SlopeOne"),
}
# Defaults suit thousands of rows and items; the contract's data has two tastes and 24 items.
SLOW_LEARNER = {"learning_rate": 0.02, "epochs": 60}
FOR_TINY_DATA = {
    "SVD++": SLOW_LEARNER,
    "SIAFM": SLOW_LEARNER,
    "SUAFM": SLOW_LEARNER,
    "SCAFM": SLOW_LEARNER,
    "LFLLM": {"learning_rate": 0.1},
    "PureSVD": {"factors": 2},
    "GF-CF": {"factors": 2},
    "ChebyCF": {"factors": 2},
    "pLSA": {"factors": 2},
    "ALS": {"factors": 2},
    "WRMF": {"factors": 2},
    "implicit.AlternatingLeastSquares": {"factors": 2},
    "implicit.LogisticMatrixFactorization": {"factors": 2},
}


@functools.cache
def fitted(name):
    contract = AlgorithmContract()
    contract.algorithm = build_algorithm(name, FOR_TINY_DATA.get(name, {}))
    return contract._fit()


class TestEveryAlgorithm(AlgorithmContract):
    def _fit(self):
        """One model serves all the tests that only ask it for scores."""
        return fitted(self.name)

    @pytest.fixture(autouse=True, params=algorithm_names())
    def _choose(self, request):
        self.name = request.param
        self.algorithm = build_algorithm(request.param, FOR_TINY_DATA.get(request.param, {}))
        self.personalised = request.param not in UNPERSONALISED
