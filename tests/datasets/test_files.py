import pytest

from cfmeta.datasets.files import data_files, dataset_name
from cfmeta.errors import InputError


def test_folders_and_globs_give_only_data(tmp_path):
    folder = tmp_path / "data [old]"
    (folder / "sub").mkdir(parents=True)
    for name in (
        "b.csv",
        "a1.csv",
        "a[1].csv",
        ".hidden.csv",
        "README.txt",
        "~$b.csv",
        "sub/c.csv",
    ):
        (folder / name).touch()

    def names(pattern):
        return [path.name for path in data_files(folder / pattern)]

    assert names("") == names("*.csv") == ["a1.csv", "a[1].csv", "b.csv"]
    assert names("**/c*") == ["c.csv"]
    assert names("a[1].csv") == ["a[1].csv"]
    with pytest.raises(InputError, match="no such file"):
        names("z*.csv")


@pytest.mark.parametrize(
    ("file", "name"),
    [("x/ml.v2.CSV.gz", "ml.v2"), ("ml-1.5", "ml-1.5"), ("=1+1.xlsx", "=1+1"), ("a.tar.gz", "a")],
)
def test_names_lose_only_known_suffixes(file, name):
    assert dataset_name(file) == name
