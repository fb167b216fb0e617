import pytest

from cfmeta.datasets.reading import read_dataset
from cfmeta.errors import InputError


@pytest.mark.parametrize(
    "text",
    [
        "ann,book,4\nbob,pen,2\nuser,item,rating\nval,book,5\nwes,pen,1\nzoe,ink,3\n",
        "ann,book\nuser,item\nval,book\nwes,pen\nzoe,ink\n",
    ],
)
def test_rows_that_sorting_moved_above_the_header_are_not_lost(tmp_path, text):
    (tmp_path / "sorted.csv").write_text(text)
    with pytest.raises(InputError, match="line 1: data stands above the header"):
        read_dataset(tmp_path / "sorted.csv")
