from tests.commands import cfmeta, write_ratings


def test_an_algorithm_that_is_new_to_many_datasets_takes_one_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number in range(6):
        write_ratings(f"{number}.csv", users=30 + number)
    (tmp_path / "cfmeta.yaml").write_text(
        "datasets: ['*.csv']\nbaselevel: {ranking: {algorithms: [MP]}}\n"
    )
    lines = [line for line in cfmeta("status").stdout.splitlines() if line.startswith(" ")]
    assert lines == ["  ranking / MP on 6 datasets (30 tasks): new"]
