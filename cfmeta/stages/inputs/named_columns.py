"""Reading a table that is no dataset, by the names of its columns."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from cfmeta.datasets.column import Column
from cfmeta.datasets.load.sources import open_table
from cfmeta.datasets.options import ReadOptions
from cfmeta.datasets.refusals import OptionNeeded, blaming
from cfmeta.errors import InputError

_ADVICE = "save the table by itself as Parquet, or as UTF-8 CSV with decimal points"


@contextmanager
def reading_table(path: Path) -> Iterator[None]:
    """Errors name the file, but no option of datasets, since such a table has none."""
    with blaming(path):
        try:
            yield
        except OptionNeeded as error:
            raise InputError(error.problem + f"; {_ADVICE}" * bool(error.options)) from None


def named_columns(
    path: Path, required: list[str], optional: list[str], aliases: Mapping[str, str] = {}
) -> dict[str, Column]:
    # The reader takes the first row that names `user` and `item` as the header.
    hints = {} if aliases else {"user": required[0], "item": required[-1]}
    table = open_table(path, ReadOptions.model_validate({"header": True, **hints}))
    names = [name.strip().casefold() for name in table.names]
    names = [aliases.get(name, name) for name in names]
    for name in (*required, *optional):
        if names.count(name) > 1:
            raise InputError(f"two columns are called {name!r}")
        if name in required and name not in names:
            raise InputError(f"no column {name!r} among {', '.join(table.names):.200}")
    positions = {name: names.index(name) for name in (*required, *optional) if name in names}
    loaded = table.columns(list(positions.values()))
    return {name: loaded[position] for name, position in positions.items()}
