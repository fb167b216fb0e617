import errno
import io
import subprocess
import sys

import pandas as pd
import pytest

from cfmeta.serving import recommender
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


@pytest.mark.parametrize("at_once", [2, 100])
def test_lists_hold_unseen_items_under_the_original_ids(folder, monkeypatch, at_once):
    monkeypatch.setattr(recommender, "_LISTS_AT_ONCE", at_once)
    cfmeta("predict", "r.csv", "-a", "MP", "-n", 2, "--positives", "all", "-o", "top.csv")
    lists = read("top.csv").groupby("user")["item"].agg(list).to_dict()
    assert lists == {
        "007": ["i7", "iNA"],
        "7": ["iNA", "inull"],
        "NA": ["inull", "i034545104X"],
        "null": ["i034545104X", "iZoë"],
        "034545104X": ["iZoë"],
    }


def test_a_saved_model_answers_alike_without_the_compiler_or_other_slow_imports(folder):
    lists = cfmeta("predict", "r.csv", "-a", "ItemKNN", "--save", "model", "-o", "-").stdout
    command = [sys.executable, "-X", "importtime", "-m", "cfmeta", "predict", "--model", "model"]
    for _ in range(2):  # The first may have to compile.
        result = subprocess.run([*command, "-o", "-"], capture_output=True, encoding="utf-8")
    assert result.stdout == lists
    imported = set(result.stderr.split())
    assert "numba" in imported
    assert not imported & {"numba.np.linalg", "scipy.linalg", "scipy.stats", "sklearn", "chardet"}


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
        ("-o out.csv", "give --algorithm"),
        ("-a MP", "give --output"),
        ("-a MP --save m --explain", "give --output"),
        ("--model m -o out.csv", "does not go with FILE"),
        ("-a MP --similar --users r.csv -o out.csv", "does not go with --users"),
        ("-a MP --items gone.csv --save m -o out.csv", "no such file"),
        ("-a MP --save .", "holds other files"),
        ("-a MP --save r.csv", "is a file"),
        ("-a MP --save nowhere/m", "no folder"),
        ("--like . -o out.csv", "not a saved model"),
        ("-a MP --positives 9 -o out.csv", "no training rating reaches 9"),
        ("-a MF -p learning_rate=1e3 -o out.csv", "not finite"),
    ],
)
def test_bad_usage_writes_nothing(folder, arguments, message):
    before = (folder / "r.csv").read_bytes()
    assert message in cfmeta("predict", "r.csv", *arguments.split(), code=2).stderr
    assert [path.read_bytes() for path in folder.iterdir()] == [before]


def printed(*arguments):
    return read(io.StringIO(cfmeta("predict", *arguments, "-o", "-", "--quiet").stdout))


def test_a_saved_model_needs_no_file_and_gives_its_recipe_to_the_next(folder):
    (folder / "odd.csv").write_text((folder / "r.csv").read_text().replace("user,item", "b,a"))
    recipe = (
        "-a",
        "ItemKNN",
        "-p",
        "shrinkage=3",
        "--positives",
        "all",
        "--user",
        "b",
        "--item",
        "a",
    )
    expected = printed("odd.csv", *recipe, "--save", "model")
    assert printed("odd.csv", "--like", "model", "--save", "model").equals(expected)
    assert not printed("odd.csv", "--like", "model", "-p", "shrinkage=0").equals(expected)
    (folder / "odd.csv").unlink()
    result = cfmeta("predict", "--model", "model", "-o", "-", "-q", "--jobs", 3)
    assert read(io.StringIO(result.stdout)).equals(expected)
    assert not result.stderr


def test_files_of_users_items_and_events(folder):
    cfmeta("predict", "r.csv", "-a", "ItemKNN", "--positives", "all", "--save", "m")
    (folder / "users.csv").write_text("user\nnew\n007\n")
    (folder / "stock.csv").write_text("i007\niZoë\nsoon\n")
    lists = printed("--model", "m", "--users", "users.csv", "--items", "stock.csv")
    assert lists[["user", "item", "source"]].to_numpy().tolist() == [
        ["new", "i007", "trending"],
        ["new", "iZoë", "trending"],
        ["007", "iZoë", "model"],
    ]
    (folder / "today.csv").write_text("user,item\n7,iNA\n")
    lists = printed("--model", "m", "--history", "today.csv", "--explain")
    assert set(lists["item"]) == {"inull", "i034545104X", "iZoë"}
    assert set(lists["because"]) == {"iNA"}
    own = printed("--model", "m", "--users", "users.csv", "--repeats", "allow")
    assert own.groupby("user").size().tolist() == [6, 6]


def test_a_link_stays_and_its_target_gets_the_lists(folder):
    (folder / "real.csv").write_text("stale")
    (folder / "link.csv").symlink_to("real.csv")
    cfmeta("predict", "r.csv", "-a", "MP", "-o", "link.csv")
    assert (folder / "link.csv").is_symlink()
    assert len(read("real.csv")) > 5
    (folder / "inner").mkdir()
    (folder / "folder.csv").symlink_to("inner")
    refusal = cfmeta("predict", "r.csv", "-a", "MP", "-o", "folder.csv", code=2).stderr
    assert "not a plain file" in refusal


@pytest.mark.parametrize("flag", ["-o", "--save"])
def test_an_unwritable_folder_is_found_before_the_file_is_read(folder, monkeypatch, flag):
    def refuse(**_):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr("cfmeta.atomic.tempfile.TemporaryFile", refuse)
    (folder / "r.csv").write_text("no table")
    assert "Read-only" in cfmeta("predict", "r.csv", "-a", "MP", flag, "out.csv", code=2).stderr


@pytest.mark.parametrize("name", ["top.csv", "top.jsonl"])
def test_a_file_is_the_same_in_any_number_of_blocks(folder, monkeypatch, name):
    cfmeta("predict", "r.csv", "-a", "ItemKNN", "--explain", "-o", name)
    whole = (folder / name).read_bytes()
    monkeypatch.setattr("cfmeta.cli.export._ROWS_AT_ONCE", 2)
    cfmeta("predict", "r.csv", "-a", "ItemKNN", "--explain", "-o", name, "--jobs", 3)
    assert (folder / name).read_bytes() == whole
