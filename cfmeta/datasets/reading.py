"""Reading a user's file into a dataset."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from cfmeta.arrays import Mask
from cfmeta.datasets.buffers import to_arrow, to_mask
from cfmeta.datasets.columns.ids import Coded, shared_codes
from cfmeta.datasets.columns.layouts import read_by_user
from cfmeta.datasets.columns.mixtures import is_moot
from cfmeta.datasets.columns.observations import Observations, read_long
from cfmeta.datasets.columns.roles import has_column
from cfmeta.datasets.columns.social import read_links
from cfmeta.datasets.dataset import Dataset
from cfmeta.datasets.formats.sources import Source, blaming, open_grid, open_table, source_name
from cfmeta.datasets.ids import find_ids, id_type
from cfmeta.datasets.interactions import Events, Feedback
from cfmeta.datasets.names import named
from cfmeta.datasets.options import ReadOptions
from cfmeta.datasets.ordering import core, count_repeats, repeats, settle_repeats, sort_events
from cfmeta.datasets.report import Reading
from cfmeta.datasets.table import Table
from cfmeta.errors import InputError

MIN_USERS = 3

_log = logging.getLogger(__name__)

_DEFAULTS = ReadOptions()
_OUTSIDE_CORE = "outside the k-core"


def read_dataset(
    source: Source,
    options: ReadOptions = _DEFAULTS,
    *,
    test: Path | None = None,
    social: Path | None = None,
) -> Dataset:
    """Read a file, a pandas data frame or an Arrow table.

    Args:
        test: A file of test rows, read with the same options.
        social: A file of links between users.

    Raises:
        InputError: If the data is faulty, or could be read in more than one way.
    """
    return read_with_report(source, options, test=test, social=social).dataset


def read_with_report(
    source: Source,
    options: ReadOptions = _DEFAULTS,
    *,
    test: Path | None = None,
    social: Path | None = None,
) -> Reading:
    """`read_dataset`, with an account of how the file was read."""
    return _read(source, options, test, social, report_only=False)


def inspect(
    source: Source,
    options: ReadOptions = _DEFAULTS,
    *,
    test: Path | None = None,
    social: Path | None = None,
) -> dict[str, Any]:
    """The report of `read_with_report`, without the cost of a dataset."""
    return _read(source, options, test, social, report_only=True).report()


def _read(
    source: Source,
    options: ReadOptions,
    test: Path | None,
    social: Path | None,
    *,
    report_only: bool,
) -> Reading:
    with blaming(source):
        train = _observe(source, options)
        total = None if train.values is None else float(train.values.sum(dtype=np.float64))
        feedback = _feedback(train, options)
    if train.is_rating_guessed and feedback == "explicit":
        _log.warning(
            "%s: %r is taken for ratings by its place and values alone; set --rating to confirm,"
            " or --count or --rating none if that is wrong",
            source_name(source),
            train.columns["rating"],
        )
    files = [(source, train)]
    if test is not None:
        with blaming(test):
            files.append((test, _observe_test(test, train, feedback, options)))
    with blaming(source):
        parts = _within_core([part for _, part in files], options)
    # Counts need no order, unless a rule for repeats or a refusal depends on it.
    sort = not report_only or bool(options.duplicates) or any(part.time_problem for part in parts)
    user_ids, users = shared_codes([part.users for part in parts], sort=sort)
    item_ids, items = shared_codes([part.items for part in parts], sort=sort)

    events: list[Events] = []
    time_problem = None
    for (file, _), part, user, item in zip(files, parts, users, items, strict=True):
        values = part.values if feedback != "implicit" else None
        values = np.broadcast_to(1.0, len(part)) if values is None else values
        rows = Events(user, item, values, len(user_ids), len(item_ids), feedback, part.times)
        rows = sort_events(rows) if sort else rows
        with blaming(file):
            if not events:
                _require_size(rows)
                repeated = count_repeats(rows)
                feedback = _refined(rows, repeated, train, options)
            rows = replace(rows, feedback=feedback)
            events.append(_settled(rows, part, options, user_ids, item_ids))
        if part.time_problem and not time_problem:
            time_problem = f"{source_name(file)}: {part.time_problem}"

    links = None
    links_dropped: dict[str, int] = {}
    if social is not None:
        with blaming(social):
            links, links_dropped = read_links(social, user_ids, options)
    test_events = None if test is None else events[1]
    return Reading(
        Dataset(
            events[0],
            user_ids,
            item_ids,
            test_events,
            links,
            time_problem,
            id_type(user_ids),
            id_type(item_ids),
        ),
        len(train),
        total,
        train.columns,
        train.filters,
        train.unused,
        train.details,
        parts[0].dropped,
        merged=repeated,
        interactions=len(parts[0]) - repeated,
        test_dropped={} if test is None else parts[1].dropped,
        links_dropped=links_dropped,
    )


def read_pairs(path: Source, options: ReadOptions = _DEFAULTS) -> tuple[pa.Array, pa.Array]:
    """The user and item ids of a file's rows, as text and in its order.

    The options may be those of the training file, which this one need not resemble. Those that
    locate the table apply only if the file cannot be read without them, and `user` and `item`
    only if it has such columns. Its own header outranks positions.
    """
    with blaming(path):
        try:
            plain = ReadOptions(encoding=options.encoding)
            pairs = _pairs(open_table(path, plain, is_companion=True), options)
        except InputError:
            if options.layout != "long":
                raise
            pairs = _pairs(open_table(path, options, is_companion=True), options)
    users, items = (side.texts.take(to_arrow(side.codes)) for side in (pairs.users, pairs.items))
    return users, items


def read_ids(path: Path, role: Literal["user", "item"]) -> pa.Array:
    """The distinct ids in a file of one column, as text and in its order."""
    with blaming(path):
        lines = [line.strip() for line in path.read_text("utf-8-sig").splitlines()]
    return pa.array(filter(None, lines[len(named(role, lines[:1])) :]), pa.string()).unique()


def _pairs(table: Table, options: ReadOptions) -> Observations:
    sides = {"user": options.user, "item": options.item}
    applies = options.layout == "long" and all(
        name is None or has_column(table, name) for name in sides.values()
    )
    if not applies or (
        all(len(named(role, table.names)) == 1 for role in sides)
        and any(name and name.isdecimal() for name in sides.values())
    ):
        sides = {}
    return read_long(
        table,
        ReadOptions(feedback="implicit", drop_incomplete=options.drop_incomplete).model_copy(
            update=sides
        ),
        ids_only=True,
    )


def _observe(source: Source, options: ReadOptions) -> Observations:
    if options.layout != "long":
        return read_by_user(open_grid(source, options), options)
    return read_long(open_table(source, options), options)


def _observe_test(
    path: Path, train: Observations, feedback: Feedback, options: ReadOptions
) -> Observations:
    """Read the test rows as the same kind of feedback as the training rows."""
    if options.layout != "long":
        return read_by_user(open_grid(path, options, is_companion=True), options)
    table = open_table(path, options, is_companion=True)
    where = tuple(text for text in options.where if not is_moot(text, table))
    settled: dict[str, Any] = {"feedback": feedback, "where": where}
    if not table.has_header and len(table.names) == train.width:
        settled |= {role: str(position + 1) for role, position in train.positions.items()}
    test = read_long(table, options.model_copy(update=settled))
    if feedback == "explicit" and test.values is None:
        raise InputError("no ratings, unlike the training file; set --feedback implicit")
    return test


def _feedback(train: Observations, options: ReadOptions) -> Feedback:
    if train.values is None:
        if options.feedback == "explicit":
            raise InputError("explicit feedback needs a column of ratings; set --rating")
        return options.feedback or "implicit"
    if options.feedback not in (None, "explicit"):
        return options.feedback or "implicit"
    if train.kind == "count":
        return "counts"
    return "implicit" if train.values.min() == train.values.max() else "explicit"


def _refined(events: Events, repeated: int, train: Observations, options: ReadOptions) -> Feedback:
    """What only the coded rows can tell: whether unrated pairs repeat, or counts vary."""
    if options.feedback or train.kind == "rating":
        return events.feedback
    if repeated:
        return "log"
    return "implicit" if (events.values == 1).all() else "counts"


def _within_core(parts: list[Observations], options: ReadOptions) -> list[Observations]:
    """The training rows alone decide who goes; the test rows of those who go follow them."""
    if options.min_user == options.min_item == 1:
        return parts
    user_ids, (users,) = shared_codes([parts[0].users])
    item_ids, (items,) = shared_codes([parts[0].items])
    good_users, good_items = core(users, items, options.min_user, options.min_item)
    if not good_users.any():
        raise InputError("no rows are left in the k-core; lower --min-user or --min-item")

    def is_gone(side: Coded, ids: pa.Array, good: Mask) -> Mask:
        return side.spread(to_mask(find_ids(side.texts, ids.filter(to_arrow(~good))).is_valid()))

    return [
        part.without(
            is_gone(part.users, user_ids, good_users) | is_gone(part.items, item_ids, good_items),
            _OUTSIDE_CORE,
        )
        for part in parts
    ]


def _require_size(events: Events) -> None:
    # The first rows nearly always settle it.
    if len(set(events.users[:10_000].tolist())) < MIN_USERS:
        n_users = np.count_nonzero(events.user_counts)
        if n_users < MIN_USERS:
            raise InputError(f"only {n_users} user(s); at least {MIN_USERS} are needed")
    if events.items.min() == events.items.max():
        raise InputError("only one item; at least two are needed")


def _settled(
    events: Events, part: Observations, options: ReadOptions, user_ids: pa.Array, item_ids: pa.Array
) -> Events:
    """Apply `duplicates`, refusing to pick by time where the times are unclear."""
    rule = options.duplicates

    def refuse(rows: Mask, problem: str) -> None:
        if rows.any():
            row = rows.argmax()
            user, item = user_ids[events.users[row]].as_py(), item_ids[events.items[row]].as_py()
            raise InputError(f"user {user!r:.60} has item {item!r:.60} more than once{problem}")

    if rule == "error":
        refuse(repeats(events), ", which --duplicates error forbids")
        return events
    picks_by_time = rule in ("first", "last") or (rule is None and events.feedback == "explicit")
    if picks_by_time and part.time_problem:
        differs = repeats(events) & (events.values != np.roll(events.values, 1))
        refuse(differs, f", and the times cannot tell which is later: {part.time_problem}")
    return events if rule is None else settle_repeats(events, rule)
