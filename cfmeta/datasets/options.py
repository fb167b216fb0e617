"""What a user can say about a file that cfmeta cannot tell by itself."""

import codecs
import re
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import (
    BeforeValidator,
    NonNegativeInt,
    PositiveInt,
    field_validator,
    model_validator,
)

from cfmeta.settings import Settings

READER_VERSION = 4
"""Goes up whenever the same file and options would give a different dataset."""

_CONDITION = re.compile(r"\s*(.+?)\s*(!=|>=|<=|==?|>|<)\s*(.*?)\s*")
_SCALE = re.compile(r"(-?\d+(?:\.\d+)?) ?(?:\.\.|to|[-,: ]) ?(-?\d+(?:\.\d+)?)")
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def _as_text(value: Any) -> Any:
    return str(value) if type(value) in (int, float) else value


def _as_list(value: Any) -> Any:
    return (value,) if isinstance(value, str | int | float) else value


Text = Annotated[str, BeforeValidator(_as_text)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(_as_list)]


class RowTest(NamedTuple):
    """One condition of `where`."""

    name: str
    sign: str
    wanted: str

    @classmethod
    def parse(cls, text: str) -> "RowTest":
        if not (parts := _CONDITION.fullmatch(text)):
            raise ValueError(f"where: {text!r} is not a condition like event=purchase")
        return cls(parts[1], parts[2].replace("==", "="), parts[3])


class ReadOptions(Settings):
    """A column is given by its name, or by its position counted from 1."""

    user: Text | None = None
    """The column of user ids, or 'line' if each line is one user."""
    item: Text | None = None
    """The column of item ids."""
    rating: Text | None = None
    """The column of ratings, or 'none'."""
    count: Text | None = None
    """The column of counts, such as plays."""
    time: Text | None = None
    """The column of times, or 'none'."""
    separator: str | None = None
    """What stands between fields: its characters, 'tab' or 'space'."""
    quote: Literal["none", '"', "'"] | None = None
    """What encloses fields; with 'none', quotes are ordinary characters."""
    encoding: str | None = None
    """The encoding of text that is not Unicode, such as cp1251."""
    header: bool | None = None
    """Whether the first row names the columns."""
    skip: NonNegativeInt = 0
    """Lines to ignore at the top."""
    where: Texts = ()
    """Keep the rows that meet a condition, such as event=buy, rating>=4 or date>=2024-01-31."""
    layout: Literal["long", "wide", "adjacency"] = "long"
    """A row holds one interaction, a user's rating of every item, or a user's list of items."""
    skip_columns: NonNegativeInt = 0
    """Columns to ignore at the left of a wide or adjacency file."""
    missing: Texts = ()
    """A value that means 'not rated', such as 99."""
    scale: str | None = None
    """The lowest and the highest possible rating, such as 1..5."""
    drop_incomplete: bool = False
    """Drop and count the rows with an empty id or rating, which are otherwise refused."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark."""
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    """The order of day, month and year in dates such as 01/02/2024."""
    sheet: Text | None = None
    """The sheet of a workbook, or a pattern such as * for several."""
    table: Text | None = None
    """The table of an SQLite database."""
    member: str | None = None
    """The file inside a zip or tar archive, or a pattern for several."""
    duplicates: Literal["last", "first", "mean", "error"] | None = None
    """What a repeated pair becomes. By default the later rating stays and counts add up."""
    feedback: Literal["explicit", "implicit", "counts", "log"] | None = None
    """What the rows are: ratings, plain interactions, counts, or events to count."""
    min_user: PositiveInt = 1
    """Drop users with fewer items, until every user and item meets its minimum."""
    min_item: PositiveInt = 1
    """Drop items with fewer users, likewise."""

    @field_validator("separator")
    @classmethod
    def _spell_out_separator(cls, separator: str | None) -> str | None:
        if separator is not None and (not separator or set(separator) & set('"\r\n\0')):
            raise ValueError(f"separator: {separator!r} cannot separate fields")
        return separator and _SEPARATOR_NAMES.get(separator, separator)

    @field_validator("encoding")
    @classmethod
    def _know_encoding(cls, encoding: str | None) -> str | None:
        try:
            "".encode(encoding or "utf-8")
        except LookupError:
            raise ValueError(f"encoding: {encoding!r} is not a text encoding") from None
        return encoding and codecs.lookup(encoding).name

    @field_validator("scale", mode="before")
    @classmethod
    def _parse_scale(cls, scale: Any) -> str | None:
        if scale is None:
            return None
        text = "..".join(map(str, scale)) if isinstance(scale, list | tuple) else str(scale)
        if not (ends := _SCALE.fullmatch(text)) or float(ends[1]) >= float(ends[2]):
            raise ValueError(f"scale: {scale!r} is not a range like 1..5")
        return f"{ends[1]}..{ends[2]}"

    @property
    def scale_ends(self) -> tuple[float, float] | None:
        low, _, high = (self.scale or "").partition("..")
        return (float(low), float(high)) if self.scale else None

    @field_validator("where")
    @classmethod
    def _parse_conditions(cls, conditions: tuple[str, ...]) -> tuple[str, ...]:
        for condition in conditions:
            RowTest.parse(condition)
        return conditions

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if self.count and self.rating not in (None, "none"):
            raise ValueError("give rating or count, not both")
        if self.layout == "long" and self.skip_columns:
            raise ValueError("skip_columns needs layout wide or adjacency")
        if self.layout != "long":
            for name in ("item", "rating", "count", "time", "where"):
                if getattr(self, name):
                    raise ValueError(f"{name} does not apply to the {self.layout} layout")
        return self
