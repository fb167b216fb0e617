import numpy as np
import pytest

from cfmeta.algorithms.unpersonalised import MostPopular, Random
from cfmeta.datasets.interactions import Interactions
from cfmeta.datasets.reading import read_dataset
from cfmeta.errors import InputError, Skipped
from cfmeta.evaluation import designs, scorer
from cfmeta.evaluation.judge import Judge
from cfmeta.evaluation.protocol import Protocol, Split
from cfmeta.evaluation.splits import Fold, make_fold, uniform_sizes
from cfmeta.evaluation.trial import evaluate, fit
from tests.evaluation.tables import items_of, rows, sorted_items, tabled
from tests.synthetic import dataset_of, random_ratings

DATASET = dataset_of(random_ratings(0, 50, 200, 0.1))
FOLD = make_fold(DATASET, Split(), 0, 0)
SCORES = np.random.default_rng(0).choice([np.nan, 0, 0, 1, 2, 3], (50, 200))


def judge_of(design, fold=FOLD, measure="MAP", **options):
    ranking = {"designs": [design], "negatives": 9, "popularity_groups": 4, **options}
    return Judge(fold, Protocol(measures=[measure], ranking=ranking))


def precisions(dataset, algorithm, names, **options):
    ranking = {"designs": names, "positives": "all", "candidates": "test", **options}
    whole = Protocol(
        split={"method": "holdout"}, measures=["Precision@10"], ranking=ranking, seed=1
    )
    return {
        design: evaluation.values[design, "Precision@10"]
        for protocol in whole.by_split()
        for evaluation in [evaluate(dataset, algorithm, protocol, 0)]
        for design in protocol.designs
    }


@pytest.mark.parametrize("name", ["1R", "P1R"])
def test_sampled_rankings_hold_the_right_items_and_match_a_full_sort(name):
    design = judge_of(name, candidates="test").designs[name]
    source, lists = design.source, design.sample(slice(None))
    trained = tabled(SCORES, source.positives)
    rankings = design.rank(scorer.Scorer(trained, FOLD.train), 99)
    scores, popularity = trained.score_users(design.users), source.positives.item_counts
    for index, (user, items) in enumerate(zip(design.users, lists, strict=True)):
        assert len(set(items)) == 10
        assert np.isin(items, items_of(source.relevant, user)).tolist() == [True] + [False] * 9
        assert not np.isin(items, items_of(FOLD.train, user)).any()
        assert FOLD.test.item_counts[items].all()
        ranked = sorted_items(items, scores[index], popularity, source.order, user)
        assert ranked[rankings.positions[index] - 1] == items[0]
        assert rankings.scored_share[index] == pytest.approx(
            1 - np.isnan(scores[index, items]).mean()
        )


def test_results_do_not_depend_on_batches_or_on_how_scores_are_fetched(monkeypatch):
    def values():
        judge = judge_of("P1R")
        return judge.measure(fit(judge, MostPopular()))["P1R", "MAP"].values.tolist()

    expected = values()
    monkeypatch.setattr(designs, "_PAIRS_AT_ONCE", 70)
    monkeypatch.setattr(designs, "_MOST_PAIRS_KEPT", 0)
    for cells_per_pair in (0, 10**6):
        monkeypatch.setattr(scorer, "_CELLS_PER_PAIR", cells_per_pair)
        assert values() == expected


def test_p1r_samples_within_groups_and_weighs_groups_equally():
    # Items 2 and 3 are the popular group, with three rankings; the other group has one.
    train = rows((6, 4), (4, 0), (4, 1), (4, 2), (4, 3), (5, 2), (5, 3))
    fold = Fold(train, rows((6, 4), (0, 2), (1, 2), (2, 2), (3, 0)))
    judge = judge_of("P1R", fold, "HR@1", negatives=1, popularity_groups=2)
    assert judge.designs["P1R"].sample(slice(None)).tolist() == [[2, 3]] * 3 + [[0, 1]]
    result = judge.measure(lambda users: np.tile([0.0, 1, 3, 2], (len(users), 1)))["P1R", "HR@1"]
    assert (result.value, result.values.tolist()) == (0.5, [1, 1, 1, 0])


RATED = Fold(
    rows((2, 6), (0, 0, 1), (1, 1, 5), (1, 5, 4)),
    rows((2, 6), (0, 1, 2), (0, 3, 5), (0, 4, 4), (1, 2, 3)),
)


@pytest.mark.parametrize(
    ("design", "options", "users", "positions", "sizes"),
    [
        ("AR", {}, [0], [3, 4], [5]),
        ("AR", {"candidates": "test"}, [0], [3, 4], [4]),
        ("AR", {"relevant_from": 5}, [0], [3], [5]),
        ("AR", {"positives": 3}, [0, 1], [3, 4, 2], [5, 4]),
        ("AR", {"positives": "all"}, [0, 1], [1, 3, 4, 2], [5, 4]),
        ("TR", {}, [0], [2, 3], [3]),
    ],
)
def test_options_decide_candidates_and_hits(design, options, users, positions, sizes):
    descending = scorer.Scorer(lambda users: np.tile(-np.arange(6.0), (len(users), 1)), RATED.train)
    rankings = judge_of(design, RATED, **options).designs[design].rank(descending, 9)
    found = rankings.users.tolist(), rankings.positions.tolist(), rankings.sizes.tolist()
    assert found == (users, positions, sizes)


def test_training_items_are_candidates_if_pairs_may_be_seen_again():
    fold = Fold(rows((1, 3), (0, 0), (0, 1), (0, 2)), rows((1, 3), (0, 1)), seen_again=True)
    result = judge_of("AR", fold, "MRR").measure(lambda users: np.array([[3.0, 2, 1]]))
    assert result["AR", "MRR"].value == 0.5


def test_a_sample_of_users_keeps_their_values():
    for name in ("AR", "1R", "TR"):
        full, sample = (
            judge_of(name, max_test_users=limit).measure(SCORES.__getitem__)[name, "MAP"]
            for limit in (None, 7)
        )
        assert len(sample.users) == 7
        assert sample.values == pytest.approx(full.values[np.isin(full.users, sample.users)])


def test_impossible_designs_are_skipped_with_the_reason():
    ranking = {"designs": ["AR", "TR", "P1R"], "positives": "all"}
    result = evaluate(DATASET, MostPopular(), Protocol(ranking=ranking), 0)
    assert {design for design, _ in result.values} == {"AR"}
    assert "not relevant" in result.skipped["TR"]
    assert "99 non-relevant candidates in each of 10" in result.skipped["P1R"]
    with pytest.raises(Skipped, match="no test rating reaches 6"):
        judge_of("AR", relevant_from=6)


def test_rankings_that_cannot_be_filled_are_counted():
    fold = Fold(rows((3, 4), (0, 0), (0, 1), (0, 2)), rows((3, 4), (0, 3), (1, 3), (2, 3)))
    assert "leaves out 1 of 3 rankings" in judge_of("1R", fold, negatives=2).notes[0]


def tasteless(seed=0, users=1500, items=1500):
    """Users who choose by popularity alone, so that no recommender can know their taste."""
    chance = 1.5 * np.arange(8, items + 8) ** -0.6
    chosen = np.random.default_rng(seed).random((users, items)) < chance
    return dataset_of(Interactions.from_codes(*np.nonzero(chosen)))


def test_sparser_test_data_lowers_precision_under_ar_but_not_under_1r():
    fold = make_fold(tasteless(), Split(folds=2), 0, 0)
    protocol = Protocol(measures=["Precision@10"], ranking={"designs": ["AR", "1R"]})
    found = []
    for share in (1, 0.4):
        test = fold.test.take(np.random.default_rng(0).random(len(fold.test)) < share)
        judge = Judge(Fold(fold.train, test), protocol)
        results = judge.measure(fit(judge, Random()))
        density = np.mean(test.user_counts / (test.n_items - fold.train.user_counts))
        assert results["AR", "Precision@10"].value == pytest.approx(density, rel=0.25)
        assert results["1R", "Precision@10"].value == pytest.approx(0.01, rel=0.07)
        found.append(results["AR", "Precision@10"].value)
    assert found[1] < 0.55 * found[0]


def test_popularity_wins_under_1r_and_loses_its_lead_under_p1r_and_u1r():
    found = precisions(tasteless(), MostPopular(), ["1R", "P1R", "U1R"])
    assert found["1R"] > 0.03
    assert found["P1R"] < 0.014
    assert found["U1R"] < 0.014


def test_movielens_1m_reproduces_bellogins_table(shared):
    dataset = read_dataset(shared / "corpus/movielens-1m.parquet")
    assert uniform_sizes(dataset.interactions.item_counts, Split()) == (1703, 117)
    names = ["AR", "1R", "U1R", "P1R"]
    random, popular = (
        precisions(dataset, algorithm, names, relevant_from=5)
        for algorithm in (Random(), MostPopular())
    )
    # About three standard errors: some 145 hits under AR, and a few hundred rankings in the
    # smallest groups of P1R.
    assert random["AR"] == pytest.approx(0.0025, abs=0.0006)
    assert [random["1R"], random["U1R"]] == pytest.approx([0.0099, 0.0100], abs=0.0005)
    assert random["P1R"] == pytest.approx(0.0101, abs=0.002)
    assert [popular[name] for name in names] == pytest.approx(
        [0.088, 0.064, 0.023, 0.016], abs=0.003
    )


def test_more_groups_than_items_are_skipped_before_anything_is_allocated():
    with pytest.raises(Skipped, match="popularity groups"):
        judge_of("P1R", popularity_groups=10**12)


def test_rows_and_models_of_another_shape_are_refused():
    small, large = rows((2, 2), (0, 0), (1, 1)), rows((3, 9), (0, 1), (2, 8))
    with pytest.raises(InputError, match="same `shape`"):
        judge_of("AR", Fold(small, large))
    with pytest.raises(InputError, match="another `shape`"):
        judge_of("AR").measure(tabled(np.ones((2, 2)), small))
