"""A dataset has one scale, which neither stray values nor filters move."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from cfmeta.cli import cli
from cfmeta.datasets.refusals import OptionNeeded
from cfmeta.errors import InputError
from cfmeta.evaluation.designs import RankingFold
from cfmeta.evaluation.positives import positive_rows
from cfmeta.evaluation.protocol import RankingOptions, Split
from cfmeta.evaluation.splits import make_fold
from cfmeta.evaluation.suitability import prepare
from tests.datasets.exports import csv, events, suggested

ALL = events().drop(columns="order")


def with_ratings(*ratings, base=ALL.rating):
    return ALL.assign(rating=np.append(ratings, base[len(ratings) :]))


def cfmeta(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)))


@pytest.mark.parametrize(
    "odd", [[10], [7], [55, 44], [99] * 150, [-1] * 40, [-999], [-1, 99], [20, 40, 60, 80, 100, 90]]
)
def test_values_off_the_scale_are_refused_with_options_that_work(read, odd):
    content = csv(with_ratings(*odd))
    with pytest.raises(OptionNeeded, match=r"line 2: .* off the scale 1 to 5") as refusal:
        read(content)
    dropping, keeping = (read(content, **suggested(refusal, n)).report() for n in (0, 1))
    assert (dropping["rating_sum"], dropping["scale"]) == (ALL.rating[len(odd) :].sum(), [1, 5])
    assert keeping["scale"] == [min(1, *odd), max(5, *odd)]


@pytest.mark.parametrize(
    "levels",
    [
        range(11),
        range(-2, 3),
        (-1, 1),
        (0, 1),
        (1, 5),
        (1, 2, 3, 5),
        range(20, 101, 20),
        range(1, 8),
    ],
)
def test_sound_scales_pass(read, levels):
    dataset = read(ALL.assign(rating=np.resize(levels, len(ALL)))).dataset
    assert (dataset.events.scale, dataset.rating_problem) == ((min(levels), max(levels)), None)


@pytest.mark.parametrize("seed", range(20))
def test_skewed_and_continuous_samples_pass(read, seed):
    rng = np.random.default_rng(seed)
    for ratings in (rng.normal(7.5, 1.5, 60).round().clip(1, 10), rng.normal(0, 3, 60).round(2)):
        assert read(ALL[:60].assign(rating=ratings)).rows == 60


@pytest.mark.parametrize(
    ("frame", "options"),
    [
        (with_ratings(0), {}),
        (ALL[ALL.rating >= 4], {}),
        (ALL, {"where": "rating>=4"}),
        (with_ratings(55), {"where": "rating<=5"}),
        (with_ratings(*[0] * 100), {"where": "rating>0"}),
        (ALL[ALL.rating < 5], {"scale": [1, 5]}),
    ],
)
def test_four_and_five_stay_the_positives(read, frame, options):
    rows = read(frame, **options).dataset.interactions
    assert len(positive_rows(rows, "liked")) == frame.rating.isin([4, 5]).sum()


def test_a_given_scale_is_checked_and_changes_the_fingerprint(read):
    with pytest.raises(InputError, match="off the scale 1 to 4"):
        read(ALL, scale="1-4")
    prints = [read(ALL, scale=scale).dataset.fingerprint for scale in (None, "1..5", "0..10")]
    assert prints[0] == prints[1] != prints[2]


def test_a_spike_of_zeros_stops_only_the_rating_task(read):
    frame = with_ratings(*[0] * 100)
    assert prepare(read(frame).dataset, "ranking")[0].events.scale == (0, 5)
    with pytest.raises(InputError, match=r"100 ratings are 0.*--missing 0 or --scale 0\.\.5"):
        prepare(read(frame).dataset, "rating")
    for options in ({"missing": 0}, {"scale": "0..5"}):
        assert prepare(read(frame, **options).dataset, "rating")[1] == []


@pytest.mark.parametrize("more", [[], ["--feedback", "implicit"]])
def test_what_a_filter_dropped_is_not_recommended(write, tmp_path, more):
    path, output = write(csv(ALL)), tmp_path / "top.csv"
    assert not cfmeta(
        "predict", path, "-a", "MP", "-o", output, "--where", "rating>=4", *more
    ).exit_code
    lists = pd.read_csv(output)
    assert len(lists) == 10 * ALL[ALL.rating >= 4].user.nunique()
    assert lists.merge(ALL, on=["user", "item"]).empty


@pytest.mark.parametrize("method", ["holdout", "temporal"])
def test_what_a_filter_dropped_is_no_candidate_once_it_has_happened(read, method):
    dataset = read(ALL, where="rating>=4").dataset
    fold = make_fold(dataset, Split(method=method), 0, 1)
    low = ALL[(ALL.rating < 4) & ALL.user.isin(dataset.typed_user_ids.to_pylist())]
    if method == "temporal":
        low = low[low.time < pd.Timestamp(fold.test.times.min(), unit="s")]
    assert len(RankingFold(fold, RankingOptions(), 1).seen) == len(fold.train) + len(low)


WEIGHTS = ALL.assign(rating=np.resize([1] * 21 + [2, 2, 3], len(ALL)))
GRID = pd.DataFrame([(u, i, int((u + i) % 3 == 0)) for u in range(9) for i in range(30)])


@pytest.mark.parametrize(
    ("frame", "advice", "rows"),
    [
        (WEIGHTS, "--positives all", 400),
        (WEIGHTS, "--feedback counts", 400),
        (GRID, "--missing 0", 90),
    ],
)
def test_no_lists_come_from_hardly_any_positives_or_candidates(
    write, tmp_path, frame, advice, rows
):
    path = write(csv(frame.iloc[:, :3], header=["user", "item", "rating"]))
    command = ["predict", path, "-a", "MP", "-o", tmp_path / "top.csv"]
    refusal = cfmeta(*command)
    assert refusal.exit_code == 2
    assert advice in refusal.stderr
    assert not cfmeta(*command, *advice.split()).exit_code
    assert len(pd.read_csv(tmp_path / "top.csv")) == rows


@pytest.mark.parametrize(
    ("frame", "task", "advice"),
    [(WEIGHTS, "ranking", "positives: all"), (with_ratings(*[0] * 100), "rating", "--missing 0")],
)
def test_a_study_refuses_them_too(write, frame, task, advice):
    write(csv(frame))
    config = write(f"datasets: [data.csv]\nbaselevel: {{{task}: {{}}}}", "study.yaml")
    result = cfmeta("baselevel", "-c", config)
    assert result.exit_code == 2
    assert advice in result.stderr


@pytest.mark.parametrize("extras", [["SHIPPING"], ["SHIPPING", "TAX"]])
def test_an_item_that_everyone_has_is_left_out_and_named(read, extras):
    plain = ALL[["user", "item", "time"]]
    fees = [plain[::3].assign(item=name) for name in extras]
    dataset, [note] = prepare(read(csv(pd.concat([plain, *fees]))).dataset, "ranking")
    assert dataset.fingerprint == read(plain).dataset.fingerprint
    assert all(name in note for name in extras)
    assert prepare(read(plain).dataset, "ranking")[1] == []


@pytest.mark.parametrize(
    ("name", "is_sold_alone", "is_fee"),
    [("Milk", True, False), ("Shipping fee", True, True), ("99001", False, True)],
)
def test_a_best_seller_stays_and_a_fee_goes(read, name, is_sold_alone, is_fee):
    plain = events(users=200, items=100)[["user", "item", "time"]]
    plain = plain[(plain.index % 6 == 0) | (plain.index % 6 > 2)]  # Orders of one line and three.
    extra = plain[plain.user % 5 < 3].drop_duplicates("time").assign(item=name)
    extra.loc[extra.index[::3], "time"] += pd.Timedelta(days=int(is_sold_alone))
    dataset, _ = prepare(read(csv(pd.concat([plain, extra]))).dataset, "ranking")
    assert (name not in dataset.item_ids.to_pylist()) == is_fee
