from dataclasses import replace

import numpy as np
import pytest

from cfmeta.algorithms.knn import ItemKNN, UserKNN
from cfmeta.algorithms.models.factors import FactorModel
from cfmeta.algorithms.pure_svd import PureSVD
from cfmeta.algorithms.training import Trained, train_model
from cfmeta.algorithms.unpersonalised import MostPopular, Random
from cfmeta.errors import Diverged, InputError
from cfmeta.evaluation import factor_pruning, ranker, sparse_pruning
from cfmeta.evaluation.factor_pruning import Screen
from cfmeta.evaluation.judge import Judge
from cfmeta.evaluation.measures.base import NO_ITEM, WHOLE_RANKING
from cfmeta.evaluation.protocol import Protocol, Split
from cfmeta.evaluation.scorer import Scorer
from cfmeta.evaluation.splits import Fold, make_fold
from tests.evaluation.tables import Table, items_of, rows, sorted_items, tabled, top
from tests.synthetic import dataset_of, random_ratings


def design_of(users, items, density, **options):
    """The AR design of generated data in which user 0 is cold."""
    data = dataset_of(random_ratings(1, users, items, density))
    fold = make_fold(data, Split(folds=2), 0, 0)
    fold = replace(fold, train=fold.train.take(fold.train.users != 0))
    return Judge(fold, Protocol(ranking=options)).designs["AR"]


@pytest.fixture
def shortcuts(monkeypatch):
    """Lets small data take the shortcuts, and counts the users who do in each pass."""
    counts, unwatched = [], ranker.Ranker._shortcuts

    def watched(*arguments):
        found = list(unwatched(*arguments))
        counts.append(sum(len(lists.places) for lists in found))
        return found

    monkeypatch.setattr(ranker.Ranker, "_shortcuts", watched)
    monkeypatch.setattr(ranker, "_LEAST_CELLS", 1)
    monkeypatch.setattr(sparse_pruning, "_LEAST_USERS", 1)
    monkeypatch.setattr(sparse_pruning, "_CONTENDERS_AT_ONCE", 1)
    return counts


def assert_matches_a_full_sort(design, trained, depth):
    source = design.source
    rankings = design.rank(Scorer(trained, source.seen), depth, list_length=12)
    all_scores = trained.score_users(rankings.users)
    for index, (user, scores) in enumerate(zip(rankings.users, all_scores, strict=True)):
        items = np.setdiff1d(np.flatnonzero(design.candidates), items_of(source.fold.train, user))
        ranked = sorted_items(items, scores, source.positives.item_counts, source.order, user)
        expected = 1 + np.flatnonzero(np.isin(ranked, items_of(source.relevant, user)))
        positions = rankings.positions[rankings.owners == index]
        assert (np.minimum(positions, depth + 1) == np.minimum(expected, depth + 1)).all()
        assert [item for item in rankings.lists[index] if item != NO_ITEM] == list(ranked[:12])
        assert rankings.sizes[index] == len(items)
        assert rankings.scored_share[index] == pytest.approx(1 - np.isnan(scores[items]).mean())


@pytest.mark.parametrize("depth", [1, 10, 300, WHOLE_RANKING])
@pytest.mark.parametrize("candidates", ["all", "test"])
@pytest.mark.parametrize("shape", [(30, 14, 0.5), (70, 300, 0.05), (8, 6000, 0.3)])
def test_counting_matches_sorting_with_ties_gaps_and_cold_items(shape, candidates, depth):
    design = design_of(*shape, candidates=candidates)
    random = np.random.default_rng(0)
    special = random.choice([0.0, -0.0, np.nan, -np.nan, 1, -3e38, 3e38, 1e-44], shape[:2])
    scores = np.where(random.random(shape[:2]) < 0.5, special, random.normal(size=shape[:2]))
    assert_matches_a_full_sort(design, tabled(scores, design.source.positives), depth)


@pytest.mark.parametrize("scores_cold", [False, True])
def test_screening_a_factor_model_changes_nothing(scores_cold, shortcuts):
    design = design_of(150, 12000, 0.008)
    source, random = design.source, np.random.default_rng(0)
    train = source.positives
    # Whole numbers give exact sums, and ties. Training items score high, as they really do.
    users = random.integers(-3, 4, (train.n_users, 12))
    items = random.integers(-1, 2, (train.n_items, 12)) + train.matrix().sign().T @ users
    items = np.clip(items, -4, 4) + 3 * users[0] * (random.random((train.n_items, 1)) < 0.001)
    cold = np.ones(12, np.float32) if scores_cold else None
    model = FactorModel(users[train.user_counts > 0], items[train.item_counts > 0], cold, cold)
    trained = Trained.of(model, train, 0.0)
    screen = Screen.of(Scorer(trained, train), design.pool, 20)
    assert 0.3 < screen.sure_misses(design.users, design.relevant).mean() < 0.98
    assert_matches_a_full_sort(design, trained, 20)


@pytest.mark.parametrize("candidates", ["all", "test"])
@pytest.mark.parametrize("biased", [False, True])
def test_lists_from_a_panel_are_those_of_the_whole_catalogue(
    biased, candidates, shortcuts, monkeypatch
):
    monkeypatch.setattr(factor_pruning, "_FIRST_PANEL", 1)
    monkeypatch.setattr(factor_pruning, "_LISTED_AT_ONCE", 200)
    design = design_of(150, 2500, 0.03, candidates=candidates)
    train, random = design.source.positives, np.random.default_rng(0)
    rows = train.compact.rows
    # Whole numbers give exact sums, and ties. Tested items are strong, so there are hits.
    tested = design.relevant.item_counts[train.item_counts > 0]
    strengths = 1 + 300 // (1 + np.argsort(np.argsort(-tested)))
    users = random.integers(-2, 3, (rows.n_users, 6)) * random.integers(0, 3, (rows.n_users, 1))
    items = random.integers(-1, 2, (rows.n_items, 6)) * strengths[:, None]
    biases = (random.integers(-9, 9, count) for count in (rows.n_users, rows.n_items))
    model = (
        FactorModel.with_biases(users, items, *biases, -30) if biased else FactorModel(users, items)
    )
    assert_matches_a_full_sort(design, Trained.of(model, train, 0.0), 12)
    placed, listed = shortcuts
    assert placed > 0
    assert 0.3 < listed / len(design.users) < 0.98


@pytest.mark.parametrize("depth", [1, 20])
@pytest.mark.parametrize("candidates", ["all", "test"])
@pytest.mark.parametrize("algorithm", [MostPopular(), ItemKNN(neighbours=3), UserKNN(neighbours=2)])
def test_looking_at_contenders_alone_changes_nothing(algorithm, candidates, depth, shortcuts):
    design = design_of(100, 900, 0.02, candidates=candidates)
    assert_matches_a_full_sort(design, train_model(algorithm, design.source.positives), depth)
    assert min(shortcuts) > len(design.users) / 2


@pytest.mark.parametrize("algorithm", [MostPopular(), PureSVD(factors=2)])
def test_shortcuts_serve_measures_of_lists_alone(algorithm, shortcuts, monkeypatch):
    monkeypatch.setattr(factor_pruning, "_FIRST_PANEL", 16)
    design = design_of(100, 900, 0.02)
    trained = train_model(algorithm, design.source.positives)
    assert design.rank(Scorer(trained, design.source.seen), 0, 3).lists.shape[1] == 3
    assert shortcuts[1] > 0


SEEN = rows((3, 5), (0, 0), (0, 1), (1, 1), *[(2, item) for item in range(5)])


def test_lists_put_unscored_items_last_and_are_never_padded_with_seen_ones():
    scores = [[9, 9, np.nan, -2.5, 4], [np.nan, 9, np.nan, 0, 1], [1] * 5]
    items, values = top(tabled(scores, SEEN), SEEN, [2, 1, 0], 4)
    assert items.tolist() == [[NO_ITEM] * 4, [4, 3, 0, 2], [4, 3, 2, NO_ITEM]]
    np.testing.assert_array_equal(values[items != NO_ITEM], [1, 0, np.nan, np.nan, 4, -2.5, np.nan])
    assert len(top(tabled(scores, SEEN), SEEN, [], 4)[0]) == 0


def test_ties_favour_no_item_and_differ_between_users():
    from scipy.stats import chisquare

    seen = rows((6000, 9), (0, 8))
    trained, users = train_model(Random(), seen), np.arange(1, 6000)
    lists = top(trained, seen, users, 2)[0]
    assert chisquare(np.bincount(lists[:, 0])).pvalue > 1e-3
    assert chisquare(np.unique(lists @ [9, 1], return_counts=True)[1]).pvalue > 1e-3
    assert top(trained, seen, [7], 2)[0][0].tolist() == lists[6].tolist()
    assert (top(trained, seen, users, 1, seed=1)[0][:, 0] == lists[:, 0]).mean() < 0.15


def judge(design):
    fold = Fold(rows((2, 4), (0, 0), (1, 1), (1, 2), (1, 3)), rows((2, 4), (0, 1)))
    return Judge(fold, Protocol(ranking={"designs": [design], "negatives": 2}))


@pytest.mark.parametrize("design", ["AR", "1R"])
@pytest.mark.parametrize("infinity", [np.inf, -np.inf])
def test_an_infinite_score_is_divergence(design, infinity):
    with pytest.raises(Diverged):
        judge(design).measure(tabled([[0, 1, 2, infinity]] * 2, judge(design).fold.train))


@pytest.mark.parametrize("design", ["AR", "1R"])
@pytest.mark.parametrize(
    "model",
    [Table(np.ones((2, 3))), Table(np.ones(2)), FactorModel(np.ones((2, 1)), np.ones((3, 1)))],
)
def test_scores_of_the_wrong_shape_are_refused(design, model):
    with pytest.raises(InputError, match=r"score_users must return .* shape \(1, 4\), not one"):
        judge(design).measure(Trained.of(model, judge(design).fold.train, 0.0))


def test_scores_may_be_of_any_float_type_and_are_left_unchanged():
    scores = np.broadcast_to(np.array([9.0, 2, 3, 1]), (1, 4))
    result = judge("AR").measure(lambda users: scores)
    assert result["AR", "NDCG@10"].value == pytest.approx(1 / np.log2(3))
