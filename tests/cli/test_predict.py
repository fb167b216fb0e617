import pandas as pd
import pytest

from tests.commands import cfmeta

IDS = ["007", "7", "NA", "null", "034545104X", "Zoë"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Ratings in which user k has the first k + 1 items, so that the last user has them all."""
    rows = [
        (user, f"i{item}", 1 if (user, item) == ("7", "7") else 5 - (j == 5))
        for k, user in enumerate(IDS)
        for j, item in enumerate(IDS[: k + 1])
    ]
    pd.DataFrame(rows, columns=["user", "item", "rating"]).to_csv(tmp_path / "r.csv", index=False)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def read(path):
    return pd.read_csv(path, dtype={"user": str, "item": str}, keep_default_na=False)


def test_lists_hold_unseen_items_under_the_original_ids(folder):
    cfmeta("predict", "r.csv", "-a", "MP", "-n", 2, "--positives", "all", "-o", "top.csv")
    lists = read("top.csv").groupby("user")["item"].agg(list).to_dict()
    assert lists == {
        "007": ["i7", "iNA"],
        "7": ["iNA", "inull"],
        "NA": ["inull", "i034545104X"],
        "null": ["i034545104X", "iZoë"],
        "034545104X": ["iZoë"],
    }


def test_a_disliked_item_is_not_recommended_again(folder):
    cfmeta("predict", "r.csv", "-a", "MP", "-o", "top.parquet")
    assert "i7" not in set(pd.read_parquet("top.parquet").query("user == '7'")["item"])


def test_pairs_keep_their_order_repeats_and_unknown_ids(folder):
    (folder / "pairs.csv").write_text("user,item\nZoë,iZoë\n007,i7\nnew,i7\n007,new\nZoë,iZoë\n")
    cfmeta("predict", "r.csv", "-a", "IA", "--pairs", "pairs.csv", "-o", "out.csv")
    out = read("out.csv")
    assert list(out["user"]) == ["Zoë", "007", "new", "007", "Zoë"]
    assert list(out["rating"]) == pytest.approx([4, 21 / 5, 21 / 5, 100 / 21, 4])
    assert list(out["known"]) == [True, True, False, False, True]


def test_formulas_stay_text_in_csv_and_unchanged_elsewhere(folder):
    users = ["=1+1", "@SUM(A1)", "-2+3", "-Xk3_a", "-5"]
    rows = [(user, f"i{k + j}") for k, user in enumerate(users) for j in range(2)]
    pd.DataFrame(rows, columns=["user", "item"]).to_csv("f.csv", index=False)
    assert "formulas" in cfmeta("predict", "f.csv", "-a", "MP", "-o", "top.csv").stderr
    assert set(read("top.csv")["user"]) == {"'=1+1", "'@SUM(A1)", "'-2+3", "-Xk3_a", "-5"}
    cfmeta("predict", "f.csv", "-a", "MP", "-o", "top.jsonl")
    assert set(pd.read_json("top.jsonl", lines=True, dtype=False)["user"]) == set(users)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-a MP -o r.csv", "is an input file"),
        ("-a MP -o out.xyz", "must end in"),
        ("-a MP -o nowhere/out.csv", "no folder"),
        ("-a EAZE -o out.csv", "nearest is 'EASE'"),
        ("-a ALS -p factor=3 -o out.csv", "nearest is 'factors'"),
        ("-a MP --pairs r.csv -o out.csv", "cannot predict ratings"),
        ("-a MP --positives 9 -o out.csv", "no training rating reaches 9"),
        ("-a MF -p learning_rate=1e3 -o out.csv", "not finite"),
    ],
)
def test_bad_usage_writes_nothing(folder, arguments, message):
    before = (folder / "r.csv").read_bytes()
    assert message in cfmeta("predict", "r.csv", *arguments.split(), code=2).stderr
    assert [path.read_bytes() for path in folder.iterdir()] == [before]
