"""Reading a user's file into a dataset: load it, name its columns, check its rows."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from cfmeta.arrays import Mask
from cfmeta.datasets.checks.events import is_moot
from cfmeta.datasets.checks.layouts import read_by_user
from cfmeta.datasets.checks.observations import Observations, read_long
from cfmeta.datasets.checks.social import read_links
from cfmeta.datasets.column import Column, count_distinct
from cfmeta.datasets.dataset import Dataset
from cfmeta.datasets.ids import find_ids, id_type, shared_codes
from cfmeta.datasets.interactions import Events, Feedback
from cfmeta.datasets.load.sources import Source, open_rows, open_table
from cfmeta.datasets.naming.roles import find_roles
from cfmeta.datasets.options import ReadOptions
from cfmeta.datasets.ordering import core, settle_repeats, sort_events
from cfmeta.datasets.refusals import OptionNeeded, blaming, source_name
from cfmeta.datasets.report import Origin, Reading
from cfmeta.errors import InputError

MIN_USERS = 3

_log = logging.getLogger(__name__)

_DEFAULTS = ReadOptions()


def read_dataset(
    source: Source,
    options: ReadOptions = _DEFAULTS,
    *,
    test: Source | None = None,
    validation: Source | None = None,
    social: Source | None = None,
) -> Dataset:
    """Read a file, a folder, a glob, or a table of pandas, polars or Arrow.

    Args:
        test: Test rows, read with the same options.
        validation: Likewise, further training rows on which alone candidates are compared.
        social: Links between users, which may also be a networkx graph.

    Raises:
        InputError: If the data is faulty, or could be read in more than one way.
    """
    return read_with_report(
        source, options, test=test, validation=validation, social=social
    ).dataset


def read_with_report(
    source: Source,
    options: ReadOptions = _DEFAULTS,
    *,
    test: Source | None = None,
    validation: Source | None = None,
    social: Source | None = None,
    sort: bool = True,
) -> Reading:
    """`read_dataset`, with an account of the reading. Without `sort`, only that is of use."""
    with blaming(source):
        train, origin, has_types = _observe(source, options)
        feedback = _feedback(train, options)
    n_rows, total = len(train), None if train.values is None else float(train.values.sum())
    files, parts = [source], [train]
    for file in (test, validation):
        if file is not None:
            with blaming(file):
                parts.append(_observe_test(file, origin, feedback, options))
            files.append(file)
    with blaming(source):
        train, *_ = parts = _within_core(parts, options)
        _require_size(train)
    sort |= bool(options.duplicates) or any(part.time_problem for part in parts)
    user_ids, users = shared_codes([part.users.texts for part in parts], sort=sort)
    item_ids, items = shared_codes([part.items.texts for part in parts], sort=sort)
    shape = len(user_ids), len(item_ids)
    pa.default_memory_pool().release_unused()  # Sorting takes its memory from NumPy.

    events: list[Events] = []
    for file, part, user, item in zip(files, parts, users, items, strict=True):
        values = part.values if feedback != "implicit" else None
        values = np.broadcast_to(1.0, len(part)) if values is None else values
        codes = part.users.per_row(user), part.items.per_row(item)
        rows = Events(*codes, values, *shape, feedback, part.times)
        rows = sort_events(rows) if sort else rows
        if not events:
            repeated = int(rows.repeats().sum()) if sort else len(rows) - count_distinct(*codes)
            feedback = _refined(rows, repeated, train, options)
        rows = replace(
            rows, feedback=feedback, scale=train.scale if feedback == "explicit" else None
        )
        with blaming(file):
            events.append(_settled(rows, part, options, user_ids, item_ids))

    links, links_dropped = None, dict[str, int]()
    if social is not None:
        with blaming(social):
            links, links_dropped = read_links(social, user_ids, options)
    problems = (
        f"{source_name(file)}: {part.time_problem}"
        for file, part in zip(files, parts, strict=True)
        if part.time_problem
    )
    tuning = None if validation is None else (events[0], events[-1])
    dataset = Dataset(
        _joined(*tuning) if tuning else events[0],
        user_ids,
        item_ids,
        test=None if test is None else events[1],
        tuning=tuning,
        links=links,
        time_problem=next(problems, None),
        user_type=id_type(user_ids, train.users.labels.type if has_types else None),
        item_type=id_type(item_ids, train.items.labels.type if has_types else None),
        filtered=_known_pairs(train.filtered, user_ids, item_ids) if train.filtered else None,
        rating_problem=train.rating_problem and f"{source_name(source)}: {train.rating_problem}",
    )
    test_dropped = {} if test is None else parts[1].dropped
    counts = repeated, len(train) - repeated
    return Reading(
        dataset, n_rows, total, origin, train.dropped, *counts, test_dropped, links_dropped
    )


def _joined(train: Events, later: Events) -> Events:
    users, items, values = (
        np.concatenate([getattr(train, name), getattr(later, name)])
        for name in ("users", "items", "values")
    )
    times = (
        None if train.times is None or later.times is None else np.append(train.times, later.times)
    )
    return sort_events(replace(train, users=users, items=items, values=values, times=times))


def _observe(source: Source, options: ReadOptions) -> tuple[Observations, Origin, bool]:
    """The rows, where they came from, and whether that format knows text from numbers."""
    if options.layout != "long":
        records, details = open_rows(source, options)
        return read_by_user(records, options), Origin(details), False
    table = open_table(source, options)
    roles = find_roles(table, options)
    found = read_long(table, roles, options)
    if roles.is_rating_guessed and _feedback(found, options) == "explicit":
        _log.warning(
            "%s: %r is taken for ratings by its place and values alone; set --rating to confirm,"
            " or --count or --rating none if that is wrong",
            source_name(source),
            table.label(roles.positions["rating"]),
        )
    names = [table.label(at) for at in range(len(table.names))]
    return found, Origin(table.details, names, roles.positions, roles.tested), table.has_types


def _observe_test(
    source: Source, train: Origin, feedback: Feedback, options: ReadOptions
) -> Observations:
    """Read the test rows as the same kind of feedback as the training rows."""
    if options.layout != "long":
        return read_by_user(open_rows(source, options)[0], options)
    table = open_table(source, options)
    where = tuple(text for text in options.where if not is_moot(text, table))
    settled: dict[str, Any] = {"feedback": feedback, "where": where}
    if not table.has_header and len(table.names) == len(train.names):
        settled |= {role: str(position + 1) for role, position in train.positions.items()}
    options = options.model_copy(update=settled)
    test = read_long(table, find_roles(table, options), options)
    if feedback == "explicit" and test.values is None:
        raise OptionNeeded("no ratings, unlike the training file", "--feedback implicit")
    return test


def _feedback(train: Observations, options: ReadOptions) -> Feedback:
    if train.values is None:
        if options.feedback == "explicit":
            raise OptionNeeded("explicit feedback needs a column of ratings", "--rating")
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
    user_ids, (users,) = shared_codes([parts[0].users.texts])
    item_ids, (items,) = shared_codes([parts[0].items.texts])
    codes = users[parts[0].users.codes], items[parts[0].items.codes]
    good_users, good_items = core(*codes, options.min_user, options.min_item)
    if not good_users.any():
        raise InputError("no rows are left in the k-core; lower --min-user or --min-item")

    def is_gone(side: Column, ids: pa.Array, good: Mask) -> Mask:
        return side.spread(np.asarray(find_ids(side.texts, ids.filter(~good)).is_valid()))

    return [
        part.without(
            is_gone(part.users, user_ids, good_users) | is_gone(part.items, item_ids, good_items),
            "outside the k-core",
        )
        for part in parts
    ]


def _require_size(train: Observations) -> None:
    if (n_users := len(train.users.labels)) < MIN_USERS:
        raise InputError(f"only {n_users} user(s); at least {MIN_USERS} are needed")
    if len(train.items.labels) == 1:
        raise InputError("only one item; at least two are needed")


def _known_pairs(rows: Observations, user_ids: pa.Array, item_ids: pa.Array) -> Events:
    users, items = (
        find_ids(side.texts, ids).fill_null(-1).to_numpy()[side.codes]
        for side, ids in ((rows.users, user_ids), (rows.items, item_ids))
    )
    shape = len(user_ids), len(item_ids)
    events = Events(users, items, np.ones(len(rows)), *shape, "implicit", rows.times)
    return sort_events(events.take((users >= 0) & (items >= 0)))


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
        refuse(events.repeats(), ", which --duplicates error forbids")
        return events
    picks_by_time = rule in ("first", "last") or (rule is None and events.feedback == "explicit")
    if picks_by_time and part.time_problem:
        differs = events.repeats() & (events.values != np.roll(events.values, 1))
        refuse(differs, f", and the times cannot tell which is later: {part.time_problem}")
    return events if rule is None else settle_repeats(events, rule)
