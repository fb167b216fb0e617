import subprocess
import sys

import pytest

from cfmeta.errors import InputError
from cfmeta.evaluation.measures import MEASURES, describe, find_measure
from cfmeta.evaluation.protocol import Protocol


def test_uniform_designs_get_their_own_split():
    protocol = Protocol(split={"repeats": 2}, ranking={"designs": ["U1R", "AR", "UAR", "1R"]})
    parts = protocol.by_split()
    assert [(part.split_name, part.fold_count, part.designs) for part in parts] == [
        ("kfold", 10, ("AR", "1R")),
        ("uniform", 2, ("U1R", "UAR")),
    ]
    assert all(part.by_split() == [part] for part in parts)
    assert all(Protocol.model_validate_json(part.model_dump_json()) == part for part in parts)


def test_the_rating_task_has_no_designs():
    protocol = Protocol(task="rating", ranking={"designs": ["U1R"]})
    assert (protocol.by_split(), protocol.measures) == ([protocol], ("RMSE",))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("ndgc@10", "nearest is 'NDCG'"),
        ("RMSE", "measures the rating task"),
        ("Precision", "as in Precision@10"),
        ("AUC@10", "takes no @K"),
        ("NDCG@0", "positive whole number"),
        ("NDCG@ten", "positive whole number"),
        ("NDCG@", "positive whole number"),
    ],
)
def test_a_bad_measure_is_explained(name, message):
    with pytest.raises(InputError, match=message):
        find_measure(name, "ranking")
    with pytest.raises(ValueError, match=message):
        Protocol(measures=[name])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"designs": ["p1r"]}, "nearest is 'P1R'"),
        ({"positives": "like"}, "'liked', 'all' or a number"),
        ({"positives": True}, "'liked', 'all' or a number"),
    ],
)
def test_a_bad_ranking_option_is_explained(options, message):
    with pytest.raises(ValueError, match=message):
        Protocol(ranking=options)


def test_measures_declare_their_direction():
    lower = {name for name in MEASURES if not MEASURES[name].higher_is_better}
    assert lower == {
        "RMSE",
        "MSE",
        "MAE",
        "NMAE",
        "ARP",
        "IntraListSimilarity",
        "Popularity",
        "Gini",
    }
    assert find_measure("HR@5") == find_measure("HitRate@5")
    assert "NDCG[@K] (ranking; higher is better): Hits" in "\n".join(describe())


def test_a_protocol_is_checked_without_heavy_imports():
    code = (
        "import sys; from cfmeta.evaluation.protocol import Protocol;"
        "Protocol(measures=['NDCG', 'EPC@5']); Protocol(task='rating', measures=['Kendall']);"
        "sys.exit(any(name in sys.modules for name in ('numba', 'scipy', 'pandas')))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
