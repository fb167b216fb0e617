import json
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from cfmeta.errors import InputError
from cfmeta.metalearning import importance
from cfmeta.metalearning.learners import LEARNERS, build_learner
from cfmeta.metalearning.measures import hit, tau
from cfmeta.metalearning.preprocessing import Preprocessor
from cfmeta.metalearning.ranks import min_max, order_by
from cfmeta.metalearning.validation import Metadata, Validation, deal_folds

every_learner = pytest.mark.parametrize("name", list(LEARNERS))
WITH_FEATURES = [name for name in LEARNERS if LEARNERS[name].uses_features]


def planted(seed=0, count=30, groups=3, noise=0.1, landmarker_noise=0.2):
    """Two kinds of dataset with opposite rankings, which the first feature tells apart."""
    random = np.random.default_rng(seed)
    kind = np.arange(count) % 2 * 2 - 1.0
    features = random.normal(size=(count, 3)) + np.outer(kind, [4, 0, 0])
    scores = 5 + np.outer(kind, [1, 0.4, -0.4, -1]) + noise * random.normal(size=(count, 4))
    landmarkers = order_by(scores + landmarker_noise * random.normal(size=scores.shape))
    names = (np.arange(count) * groups // count).astype(str)
    return Metadata(order_by(scores), scores, names, features, landmarkers)


def small(name):
    """The learner with few trees or rounds, for speed."""
    sizes = {"trees": 10, "rounds": 5}
    known = LEARNERS[name]().get_params()
    return build_learner(name, {key: size for key, size in sizes.items() if key in known})


def fit(learner, data):
    return learner.fit(data.features, data.ranks, scores=data.scores, landmarkers=data.landmarkers)


def predict(model, data):
    return model.predict(data.features, landmarkers=data.landmarkers)


@pytest.mark.parametrize("name", [*WITH_FEATURES, "landmarkers", "CF4CF", "CF4CF-UBCF"])
def test_learns_planted_structure(name):
    new = planted(seed=1)
    assert hit(new.ranks, predict(fit(small(name), planted()), new)).mean() > 0.8


@every_learner
def test_follows_the_estimator_conventions(name):
    train, new = planted(noise=1), planted(seed=1, count=6)
    for array in (train.features, train.ranks, new.features, new.landmarkers):
        array.flags.writeable = False
    model = fit(fit(small(name), planted(seed=2)), train)
    expected = predict(model, new)
    np.testing.assert_array_equal(predict(fit(clone(model), train), new), expected)
    np.testing.assert_array_equal(predict(pickle.loads(pickle.dumps(model)), new), expected)
    one_by_one = [predict(model, new[np.arange(6) == row])[0] for row in range(6)]
    np.testing.assert_array_equal(one_by_one, expected)


@every_learner
def test_is_a_scikit_learn_estimator(name):
    learner = small(name)
    assert isinstance(learner, BaseEstimator)
    assert clone(learner).get_params() == learner.get_params() == vars(learner)
    estimator_checks.check_parameters_default_constructible(name, learner)
    estimator_checks.check_set_params(name, learner)
    with pytest.raises(NotFittedError):
        predict(learner, planted())


@every_learner
def test_parameters_read_when_predicting_need_no_new_fit(name):
    train, new = planted(noise=1), planted(seed=1)
    model = fit(small(name), train)
    for key in model.read_when_predicting & model.tuning.keys():
        model.set_params(**{key: model.tuning[key][-1]})
        np.testing.assert_array_equal(predict(model, new), predict(fit(clone(model), train), new))


@every_learner
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_awkward_data_gives_whole_rankings(name):
    data = planted(count=6)
    gaps = data.ranks.copy()
    gaps[:, 3], gaps[0], gaps[1], gaps[2:, 2] = np.nan, [1, 1, 1, np.nan], [2, 3, 1, np.nan], np.nan
    holes = np.where(np.eye(6, 3), np.nan, data.features) * [1, 0, np.nan]
    awkward = [
        replace(data, ranks=gaps, scores=-gaps, features=holes, landmarkers=gaps[::-1]),
        replace(data, features=np.empty((6, 0)), landmarkers=np.full((6, 4), np.nan)),
        replace(data, ranks=np.ones((6, 4)), scores=np.zeros((6, 4))),
        data[np.arange(6) == 0],
    ]
    for case in awkward:
        assert (predict(fit(small(name), case), case).sum(axis=1) == 10).all()


@every_learner
def test_held_out_performance_changes_no_prediction_for_it(name):
    data = planted(count=12, noise=1)
    held_out = data.groups == "0"
    scores = np.where(held_out[:, None], 20 - 3 * data.scores, data.scores)
    scores[0, 1] = np.nan
    changed = replace(data, scores=scores, ranks=order_by(scores))
    before, after = (Validation(selection=[0.7]).predict(small(name), d) for d in (data, changed))
    np.testing.assert_array_equal(before.ranks[held_out], after.ranks[held_out])
    assert before.parameters[0] == after.parameters[0]


def test_a_held_out_dataset_s_features_do_not_reach_the_others_of_its_group():
    data = planted(noise=1)
    features = data.features.copy()
    features[0] = [1e30, np.nan, -1e30]
    before, after = (
        Validation().predict(small("KNN"), d).ranks
        for d in (data, replace(data, features=features))
    )
    np.testing.assert_array_equal(before[1:10], after[1:10])
    assert (before[10:] != after[10:]).any()


@pytest.mark.parametrize("name", WITH_FEATURES)
def test_noise_does_not_beat_the_average_ranking(name):
    random = np.random.default_rng(0)
    scores = np.linspace(0, 2, 5) + random.normal(size=(90, 5))
    groups = (np.arange(90) % 3).astype(str)
    data = Metadata(order_by(scores), scores, groups, *random.normal(size=(2, 90, 5)))
    own, average = (
        tau(data.ranks, Validation(selection=[0.7]).predict(small(learner), data).ranks)
        for learner in (name, "AVG")
    )
    gain = own - average
    assert gain.mean() <= 2 * gain.std(ddof=1) / np.sqrt(len(gain))


def test_inner_validation_finds_the_better_parameter_and_keeps_groups_whole():
    data = planted(groups=10)
    assert Validation(selection=[None]).choose(small("KNN"), data, {"k": [30, 3]})["k"] == 3
    folds = deal_folds(data.groups, 4, seed=0)
    assert (np.sum(folds, axis=0) == 1).all()
    assert sorted(len(set(data.groups[fold])) for fold in folds) == [2, 2, 3, 3]


def test_each_fold_s_embedding_is_learnt_without_its_group():
    data, learnt_from = planted(), []

    def embed(train):
        learnt_from.append("".join(sorted(set(data.groups[train]))))
        return data.features

    Validation().predict(small("KNN"), data, embed=embed)
    assert learnt_from == ["12", "02", "01"]


def test_one_group_is_too_few():
    with pytest.raises(InputError, match="outside each group"):
        Validation().predict(small("AVG"), planted(groups=1))


def test_single_best_weighs_margins_where_the_average_ranking_counts_places():
    scores = np.array([[1, 0.99], [1, 0.99], [0.5, 1]])
    data = Metadata(order_by(scores), scores, np.array(list("abc")), np.empty((3, 0)))
    for name, expected in {"AVG": [1, 2], "majority": [1, 2], "single-best": [2, 1]}.items():
        assert predict(fit(small(name), data), data)[0].tolist() == expected


def test_linear_regressions_match_scikit_learn():
    data = planted(noise=1)
    expected = Ridge(alpha=10).fit(data.features, min_max(data.scores)).predict(data.features)
    found = fit(small("ASLIB-linear"), data).decision_function(data.features)
    np.testing.assert_allclose(found, expected)


def test_the_correction_beats_both_parents_when_landmarkers_are_biased():
    def biased(seed):
        random = np.random.default_rng(seed)
        features, scores = random.normal(size=(100, 2)), random.normal(size=(100, 8))
        landmarkers = order_by(scores + np.outer(features[:, 0] > 0, [2, 2, 0, 0, 0, 0, -2, -2]))
        return Metadata(order_by(scores), scores, np.arange(100), features, landmarkers)

    found = {
        name: tau(biased(1).ranks, predict(fit(LEARNERS[name](), biased(0)), biased(1))).mean()
        for name in ("corrected-landmarkers", "landmarkers", "RFR", "CF4CF-META-RFR")
    }
    assert max(found, key=found.get) == "corrected-landmarkers"


def test_only_n_landmarkers_are_read():
    train, new = planted(), planted(seed=1)
    model = fit(build_learner("CF4CF", {"n_landmarkers": 2}), train)
    read = [
        (
            model.decision_function(
                new.features, landmarkers=new.landmarkers + 9 * np.eye(4)[column]
            )
            != model.decision_function(new.features, landmarkers=new.landmarkers)
        ).any()
        for column in range(4)
    ]
    assert sum(read) == 2


def test_works_in_a_scikit_learn_search():
    data = planted()
    pipeline, k = make_pipeline(Preprocessor(), small("KNN")), "rankingneighbours__k"
    search = GridSearchCV(pipeline, {k: [20, 3]}, cv=3).fit(data.features, data.ranks)
    assert search.best_params_ == {k: 3}


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: build_learner("KNN", {"kk": 1}), "the nearest is 'k'"),
        (lambda: build_learner("KNN", {"k": 0}), "k: input should be greater"),
        (lambda: small("KNN").fit([[1.0]], [[1, 2], [2, 1]]), "X has shape"),
        (lambda: small("KNN").fit(np.empty((0, 1)), np.empty((0, 2))), "no ranks"),
        (lambda: small("CF4CF").fit([[1.0]], [[1, 2]]), "needs landmarkers"),
    ],
)
def test_bad_use_names_the_cause(action, message):
    with pytest.raises(InputError, match=message):
        action()


def test_every_importance_finds_the_planted_feature():
    data = planted()
    noise = np.random.default_rng(1).normal(size=(30, 6))
    data = replace(data, features=np.column_stack([np.ones(30), data.features, noise]))
    assert importance.single_feature(small("KNN"), data).argmax() == 1
    shuffled = importance.permutation(small("RT"), data)
    assert shuffled[1] > 0.5 > abs(shuffled[2:]).max()
    assert shuffled[0] == 0
    depths = importance.tree_depth(data)
    assert np.isnan(depths[0])
    assert np.nanargmin(depths) == 1


PINS = Path(__file__).with_name("pinned.json")


def pin(name):
    """The merits of the first new dataset, and each algorithm's mean and spread over all."""
    new = planted(seed=1, noise=1)
    model = fit(small(name), planted(noise=1))
    merit = model.decision_function(new.features, landmarkers=new.landmarkers).astype(float)
    parts = {"first": merit[0], "means": merit.mean(axis=0), "spreads": merit.std(axis=0)}
    return {"version": LEARNERS[name].version} | {k: v.round(5).tolist() for k, v in parts.items()}


@every_learner
def test_pinned_outputs(name):
    """If these change, raise the learner's version, and run this module with `python -m`."""
    pinned = json.loads(PINS.read_text())[name]
    assert pin(name) == {key: pytest.approx(each, abs=1e-4) for key, each in pinned.items()}


if __name__ == "__main__":
    lines = (f"  {json.dumps(name)}: {json.dumps(pin(name))}" for name in LEARNERS)
    PINS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
