from itertools import combinations, permutations

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from cfmeta.evaluation.judge import Judge
from cfmeta.evaluation.protocol import Protocol, Split
from cfmeta.evaluation.splits import Fold, make_fold
from tests.evaluation.tables import Table, items_of, rows, tabled
from tests.synthetic import dataset_of, random_ratings

FOLD = make_fold(dataset_of(random_ratings()), Split(folds=3), 0, 0)
SCORES = np.random.default_rng(0).random((60, 40), np.float32)


def measured(fold, scores, name, **options):
    task = options.pop("task", "ranking")
    judge = Judge(fold, Protocol(task=task, measures=[name], ranking=options))
    scorer = tabled(scores, fold.train) if task == "rating" else lambda users: scores[users]
    return judge.measure(scorer).get((judge.protocol.designs[0], name))


# Both users have seen item 0 and rank 1, 2, ... 6. Hits: positions 2 and 5, and position 4.
SMALL = Fold(
    rows((3, 7), (0, 0, 5), (1, 0, 4), (2, 1, 4), *[(2, item, 1) for item in range(2, 7)]),
    rows((3, 7), (0, 2, 4), (0, 5, 5), (0, 1, 2), (1, 4, 5)),
)
DESCENDING = np.tile(-np.arange(7.0), (3, 1))
LOG = 1 / np.log2(np.arange(1, 7) + 1)


@pytest.mark.parametrize(
    ("name", "per_user", "overall"),
    [
        ("Precision@3", [1 / 3, 0], None),
        ("Precision@10", [0.2, 0.1], None),
        ("Recall@4", [0.5, 1], None),
        ("F1@4", [1 / 3, 0.4], None),
        ("HR@3", [1, 0], None),
        ("MRR", [1 / 2, 1 / 4], None),
        ("MRR@3", [1 / 2, 0], None),
        ("ARHR", [1 / 2 + 1 / 5, 1 / 4], None),
        ("ARHR@4", [1 / 2, 1 / 4], None),
        ("MAP", [(1 / 2 + 2 / 5) / 2, 1 / 4], None),
        ("MAP@2", [1 / 4, 0], None),
        ("NDCG", [(LOG[1] + LOG[4]) / (1 + LOG[1]), LOG[3]], None),
        ("GradedNDCG", [(4 + 5 / np.log2(5)) / (5 + 4), 1 / 2], None),
        ("GradedNDCG@2", [4 / (5 + 4), 0], None),
        ("NDCG@3", [LOG[1] / (1 + LOG[1]), 0], None),
        ("AUC", [4 / 8, 2 / 5], None),
        ("ARP", [4 / 8, 3 / 5], (1 / 4 + 3 / 4 + 3 / 5) / 3),
        (
            "HalfLifeUtility",
            [(2**-0.25 + 2 / 2) / (2 + 2**-0.25), 2**-0.75],
            (2**-0.25 + 2 / 2 + 2 * 2**-0.75) / (2 + 2**-0.25 + 2),
        ),
        ("Popularity@2", [0.5, 0.5], None),
        ("EPC@2", [5 / 6, 5 / 6], None),
        ("Surprisal@2", [np.log2(3)] * 2, None),
        ("Hamming@2", [0, 0], None),
        ("CatalogueCoverage@2", [], 2 / 7),
        ("CatalogueCoverage@50", [], 6 / 7),
    ],
)
def test_ranking_measures_match_hand_calculations(name, per_user, overall):
    result = measured(SMALL, DESCENDING, name)
    assert result.values == pytest.approx(per_user)
    assert result.value == pytest.approx(np.mean(per_user) if overall is None else overall)


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("AUC", metrics.roc_auc_score),
        ("MAP", metrics.average_precision_score),
        ("NDCG", lambda hits, scores: metrics.ndcg_score([hits], [scores])),
        ("NDCG@3", lambda hits, scores: metrics.ndcg_score([hits], [scores], k=3)),
    ],
)
def test_ranking_measures_match_scikit_learn(name, reference):
    result = measured(FOLD, SCORES, name, positives="all")
    assert result.users.tolist() == np.unique(FOLD.test.users).tolist()
    for user, value in zip(result.users, result.values, strict=True):
        items = np.setdiff1d(np.arange(40), items_of(FOLD.train, user))
        hits = np.isin(items, items_of(FOLD.test, user))
        assert value == pytest.approx(reference(hits, SCORES[user, items]))


def test_ranking_measures_match_implicit():
    from implicit.cpu.als import AlternatingLeastSquares
    from implicit.evaluation import ranking_metrics_at_k
    from scipy.sparse import csr_matrix

    model = AlternatingLeastSquares(factors=40)
    model.user_factors, model.item_factors = SCORES, np.eye(40, dtype=np.float32)
    train, test = (csr_matrix(side.matrix()) for side in (FOLD.train, FOLD.test))
    expected = ranking_metrics_at_k(model, train, test, K=4, show_progress=False)
    for name in ("NDCG", "MAP"):
        value = measured(FOLD, SCORES, f"{name}@4", positives="all").value
        assert value == pytest.approx(expected[name.lower()])


@pytest.mark.parametrize("cells_at_once", [100, 10_000])
def test_similarity_of_short_lists_counts_their_own_pairs_only(cells_at_once, monkeypatch):
    monkeypatch.setattr("cfmeta.evaluation.measures.lists._CELLS_AT_ONCE", cells_at_once)
    cosines = metrics.pairwise.cosine_similarity(FOLD.train.matrix(np.ones(len(FOLD.train))).T)
    result = measured(FOLD, SCORES, "IntraListSimilarity@40", positives="all")
    unseen = [np.setdiff1d(range(40), items_of(FOLD.train, user)) for user in result.users]
    expected = [np.mean([cosines[pair] for pair in permutations(own, 2)]) for own in unseen]
    assert result.values == pytest.approx(expected)


def test_diversity_matches_its_definition_over_pairs():
    cosines = metrics.pairwise.cosine_similarity(FOLD.train.matrix(np.ones(len(FOLD.train))).T)
    lists = [
        [item for item in np.argsort(-SCORES[user]) if item not in items_of(FOLD.train, user)][:5]
        for user in np.unique(FOLD.test.users)
    ]
    similarity = [np.mean([cosines[pair] for pair in permutations(own, 2)]) for own in lists]
    distance = np.mean([1 - len(set(a) & set(b)) / 5 for a, b in combinations(lists, 2)])
    result = measured(FOLD, SCORES, "IntraListSimilarity@5", positives="all")
    assert result.values == pytest.approx(similarity)
    assert measured(FOLD, SCORES, "Hamming@5", positives="all").value == pytest.approx(distance)


@pytest.mark.filterwarnings("ignore:An input array is constant")
@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("RMSE", metrics.root_mean_squared_error),
        ("MSE", metrics.mean_squared_error),
        ("MAE", metrics.mean_absolute_error),
        ("Pearson", lambda a, b: stats.pearsonr(a, b)[0] if len(a) > 1 else np.nan),
        ("Spearman", lambda a, b: stats.spearmanr(a, b)[0] if len(a) > 1 else np.nan),
        ("Kendall", lambda a, b: stats.kendalltau(a, b)[0] if len(a) > 1 else np.nan),
    ],
)
def test_rating_measures_match_other_libraries(name, reference):
    scores = 2 + np.round(8 * SCORES) / 4
    test = FOLD.test.take(FOLD.train.user_counts[FOLD.test.users] > 0)
    result = measured(Fold(FOLD.train, test), scores, name, task="rating")
    predicted = scores[test.users, test.items].astype(float)
    assert result.value == pytest.approx(reference(test.values, predicted))
    expected = {
        user: reference(test.values[test.users == user], predicted[test.users == user])
        for user in np.unique(test.users)
    }
    defined = {user: value for user, value in expected.items() if not np.isnan(value)}
    assert dict(zip(result.users, result.values, strict=True)) == pytest.approx(defined)


# The training ratings span 1 to 4.5 and average 3; user 2 is cold.
RATED = Fold(rows((3, 2), (0, 0, 1), (1, 1, 4.5), (1, 0, 3.5)), rows((3, 2), (0, 1, 5), (2, 0, 2)))


@pytest.mark.parametrize(
    ("name", "value"), [("MAE", 0.75), ("NMAE", 0.75 / 3.5), ("coverage", 0.5)]
)
def test_predictions_are_clipped_and_the_mean_stands_in(name, value):
    assert measured(RATED, np.full((3, 2), 9), name, task="rating").value == pytest.approx(value)


def test_a_model_can_decline_clipping(monkeypatch):
    monkeypatch.setattr(Table, "clipped", False)
    assert measured(RATED, np.full((3, 2), 9), "MAE", task="rating").value == 2.5


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["Pearson", "Spearman", "Kendall"])
def test_the_correlation_of_a_constant_is_left_out(name):
    scores = np.full((60, 40), FOLD.train.values.mean())
    assert measured(FOLD, scores, name, task="rating") is None


def test_other_undefined_values_are_left_out():
    flat = Fold(rows((2, 2), (0, 0, 3), (1, 1, 3)), rows((2, 2), (0, 1, 4)))
    scores = np.ones((2, 2))
    assert measured(flat, scores, "NMAE", task="rating") is None
    for name in ("AUC", "Hamming@2", "IntraListSimilarity@2"):
        assert measured(flat, scores, name) is None
    assert measured(flat, scores, "NDCG").value == 1


def test_gini_and_long_tail_follow_from_the_lists():
    users = np.unique(FOLD.test.users)
    seen = FOLD.train.matrix(np.ones(len(FOLD.train))).toarray() > 0
    lists = np.argsort(np.where(seen, np.inf, -SCORES), axis=1)[users, :3]
    times = np.bincount(lists.ravel(), minlength=40)
    gini = np.abs(times[:, None] - times).mean() / (2 * times.mean())
    assert measured(FOLD, SCORES, "Gini@3", positives="all").value == pytest.approx(gini)
    popularity = seen.sum(axis=0)
    is_head = stats.rankdata(-popularity, "max") <= 8
    found = measured(FOLD, SCORES, "LongTail@3", positives="all")
    assert found.values == pytest.approx(1 - is_head[lists].mean(axis=1))
