import pytest

from cfmeta.datasets.options import ReadOptions
from cfmeta.datasets.reading import read_with_report


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(write):
    """Read text, bytes, a path or a frame. `test` and `social` are given as text."""

    def read(content, test=None, social=None, **options):
        return read_with_report(
            write(content) if isinstance(content, str | bytes) else content,
            ReadOptions(**options),
            test=write(test, "test.csv") if isinstance(test, str) else test,
            social=social and write(social, "links.csv"),
        )

    return read


@pytest.fixture
def rows(read):
    """The (user id, item id, value) of each interaction of a file."""

    def rows(content, **options):
        dataset = read(content, **options).dataset
        users, items = dataset.user_ids.to_pylist(), dataset.item_ids.to_pylist()
        merged = dataset.interactions
        return [
            (users[user], items[item], value)
            for user, item, value in zip(merged.users, merged.items, merged.values, strict=True)
        ]

    return rows
