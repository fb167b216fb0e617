"""Whether the ids are whole, and each stands for one person or thing."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cfmeta.arrays import Mask
from cfmeta.datasets.column import Column, count_distinct
from cfmeta.datasets.ids import matches
from cfmeta.datasets.load.table import NESTED
from cfmeta.datasets.options import ReadOptions
from cfmeta.datasets.scale import ENOUGH_ROWS
from cfmeta.datasets.words import CELLS, reads_as

_GUEST_FACTOR = 10
_LEAST_GUEST_ROWS = 10
_GUEST_NUMBER = r"(0|-1)(\.0)?"
_WHOLE_FLOAT = r"-?(0|[1-9]\d{0,14})(\.0+)?|\d\.\d{18}e\+(0\d|1[0-4])"
_BETWEEN_ITEMS = re.compile(r"\s*[,;|]\s*|(?<=\d) (?=[A-Za-z-]*\d)")
_DAMAGE = {
    r"\d([.,]\d{1,16})?e\+\d\d": "the id {} has lost digits; export the column as text",
    r"(?s).*[\r\n\x00].*": "the id {} has an unclosed quote, or the file is damaged",
    re.escape(NESTED): "{} is a list or a mapping; save one interaction a row",
}


def checked_ids(column: Column) -> Column:
    """The ids as they were before a program took them for numbers."""
    if pa.types.is_integer(column.labels.type):
        return column
    if matches(column.texts, "|".join(_DAMAGE)).any():
        for pattern, problem in _DAMAGE.items():
            column.refuse(column.matching(pattern), problem)
    # pandas writes 1 as 1.0 once a column has had a gap; NumPy writes 1.000000000000000000e+00.
    # Of two files that were joined, only one may have had the gap.
    has_point = pc.any(pc.match_substring(column.texts, ".")).as_py()
    if has_point and matches(column.texts, _WHOLE_FLOAT).all():
        return column.relabelled(column.texts.cast(pa.float64()).cast(pa.int64()))
    return column


def refuse_baskets(items: Column) -> None:
    """Refuse cells that list several items, which would each pass for one rare item."""
    texts = items.texts[:1000].to_pylist() if items.labels.type == pa.string() else []
    cells = [_BETWEEN_ITEMS.split(re.sub(r"""[][{}"']""", "", text)) for text in texts]
    lists = [parts for parts in cells if len(parts) > 1]
    if len(lists) < max(10, len(cells) / 5):
        return
    # The parts of a title, or of a key such as 12|34, keep their places or their number.
    firsts = {parts[0] for parts in cells}
    is_shuffled = 2 * sum(parts[-1] in firsts for parts in lists) > len(lists)
    sizes = [len(parts) for parts in cells]
    is_long = np.median(sizes) > 3 and all(re.search(r"\d", part) for part in firsts)
    if is_long or (is_shuffled and set(sizes) != {2}):
        is_list = np.isin(items.codes, np.flatnonzero(np.array(sizes) > 1))
        problem = "{} lists several items; save one interaction a row"
        items.refuse(is_list, problem, items.flag("where", "!=") + " if it is one id")


def refuse_placeholders(
    column: Column, role: str, rows: Mask, *, rated: Column | None, can_vouch: bool
) -> None:
    """Refuse an id that stands for everyone unknown, such as NULL, guest or the customer 0.

    Args:
        rated: Each row's item, if the rows are ratings.
        can_vouch: Whether naming the column would end this check, as any condition on it does.
    """
    is_null = column.matching(CELLS["nobody"]) & rows
    if 2 * np.count_nonzero(is_null) > np.count_nonzero(rows):
        test = "!=" + "|".join(column.commonest(is_null))
        column.refuse(is_null, "most rows have {}", f"--{role}", column.flag("where", test))
    if role == "user":  # Item 0 may well be a hit.
        is_null |= column.matching(_GUEST_NUMBER) & rows
    if np.count_nonzero(is_null) < max(_LEAST_GUEST_ROWS, len(rows) / 1000):
        return
    counts, others = (np.bincount(column.codes[r], minlength=1) for r in (is_null, rows & ~is_null))
    is_theirs = (column.codes == counts.argmax()) & rows
    text = column.text(int(is_theirs.argmax()))
    # A word speaks for itself, but users are often numbered from 0.
    heavy = max(ENOUGH_ROWS - 1, _GUEST_FACTOR * others.max())
    if counts.max() > (others.max() if reads_as("nobody", text) else heavy):
        if text == "0" and rated and count_distinct(rated.codes[is_theirs]) == counts.max():
            return  # A crowd would rate some item twice. This is the keenest user, numbered first.
        column.refuse(
            is_theirs,
            f"{{}} has {counts.max():,} rows, so it may stand for every unknown {role}",
            column.flag("where", f"!={text}"),
            (column.flag(role) if can_vouch else column.flag("where", "!=")) + " to keep it",
        )


def refuse_gaps(users: Column, rivals: list[Column], rows: Mask, options: ReadOptions) -> None:
    """Ask if users are missing where another column, such as a device's id, knows them."""
    is_gap = users.matching(CELLS["nobody"] + "|") & rows
    is_most = 2 * np.count_nonzero(is_gap) > np.count_nonzero(rows)
    if not (is_most or ((users.is_blank & rows).any() and not options.drop_incomplete)):
        return
    known = rows & ~is_gap
    for rival in sorted(rivals, key=lambda rival: len(rival.labels)):
        n_pairs = count_distinct(rival.codes[known], users.codes[known])
        tells_apart = n_pairs <= 1.2 * count_distinct(rival.codes[known])
        if tells_apart and 2 * rival.matching(CELLS["nobody"] + "|")[is_gap].sum() < is_gap.sum():
            drop = "--drop-incomplete"
            if not users.is_blank[is_gap].all():
                drop = users.flag("where", "!=" + "|".join(users.commonest(is_gap)))
            problem = f"{'most' if is_most else 'some'} rows have no user ({{}})"
            keep = f"{users.flag('user')} {drop}" if is_most else drop
            users.refuse(is_gap, problem, rival.flag("user"), f"{keep} to drop them")


def refuse_shared_id(users: Column, rivals: list[Column], rows: Mask) -> None:
    """Ask if the customer 0 has many values in a column, such as the email, and others one."""
    is_guest = users.matching(_GUEST_NUMBER) & rows
    known = rows & ~is_guest
    for rival in rivals if is_guest.any() else ():
        if (n_guests := count_distinct(rival.codes[is_guest])) >= 5:
            n_pairs = count_distinct(users.codes[known], rival.codes[known])
            if n_pairs <= 1.2 * count_distinct(users.codes[known]):
                problem = f"{{}} stands for {n_guests:,} values of {rival.name!r:.60}"
                drop = users.flag("where", "!=" + "|".join(users.commonest(is_guest)))
                users.refuse(is_guest, problem, rival.flag("user"), f"{drop} to drop them")


def refuse_order_ids(
    users: Column, rivals: list[Column], occasions: Column | None, rows: Mask
) -> None:
    """Ask if each 'user' occurs on one occasion, while another column groups them into people."""
    users, rivals = users.keep(rows), [rival.keep(rows) for rival in rivals]
    size = len(users.labels)
    if occasions is None:
        is_per_order = len(users) < 2 * size
    else:
        is_per_order = count_distinct(users.codes, occasions.codes[rows]) == size
    for rival in sorted(rivals, key=lambda rival: -len(rival.labels)) if is_per_order else ():
        # A few values would be a segment or a country.
        is_coarser = max(10, size / 50) < len(rival.labels) < size and not rival.is_blank.any()
        if is_coarser and count_distinct(users.codes, rival.codes) == size:
            problem = (
                f"{{}} may be new for each order, since {rival.name!r:.60} groups its {size:,}"
                f" values into {len(rival.labels):,}"
            )
            keep = users.flag("user") + " if these are the people"
            users.refuse(~users.is_blank, problem, rival.flag("user"), keep)
