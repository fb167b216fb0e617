"""Real exports give the right rows, or a refusal whose first option does."""

import numpy as np
import pandas as pd
import pytest

from cfmeta.datasets.refusals import OptionNeeded
from cfmeta.errors import InputError
from cfmeta.evaluation.suitability import prepare
from tests.datasets.exports import csv, events, suggested

ALL = events()
PLAIN = ALL[["user", "item", "time"]]
IS_UNDONE = ALL.order % 7 == 3
IS_LATER = ALL.order.duplicated()


@pytest.fixture
def settle(read):
    """The dataset after taking each refusal's first option, and how many refusals there were."""

    def settle(content, **options):
        for asked in range(4):
            try:
                return read(content, **options).dataset, asked
            except OptionNeeded:
                refusal = pytest.ExceptionInfo.from_current()
            new = suggested(refusal)
            options |= new | {"where": [*options.get("where", []), *new.get("where", [])]}
        pytest.fail(str(refusal.value))

    return settle


@pytest.fixture
def same(read):
    def same(dataset, frame):
        return dataset.fingerprint == read(frame).dataset.fingerprint

    return same


def on_first_lines(frame, *columns):
    return frame.assign(**{name: frame[name].astype(str).mask(IS_LATER, "") for name in columns})


SHOP = PLAIN.assign(status=np.where(IS_UNDONE, "refunded", "paid"), ref=ALL.order)


@pytest.mark.parametrize(
    "frame",
    [
        on_first_lines(SHOP, "status"),
        on_first_lines(SHOP, "status", "user", "time"),
        on_first_lines(SHOP, "status").rename(columns={"ref": "Order No"}).sort_values("item"),
        on_first_lines(SHOP, "status", "user", "time", "ref").rename(columns={"ref": "Invoice"}),
        on_first_lines(
            SHOP.assign(status="paid", cancelled_at=np.where(IS_UNDONE, "2021-09-30", "")),
            "status",
            "cancelled_at",
        ),
    ],
)
def test_an_orders_first_line_speaks_for_the_others(settle, same, frame):
    dataset, asked = settle(csv(frame))
    assert asked == 1
    assert same(dataset, PLAIN[~IS_UNDONE])


def test_a_status_of_single_lines_does_not_spread(settle, same):
    is_back = ALL.index % 10 == 0
    frame = PLAIN.assign(order_id=ALL.order, status=np.where(is_back, "returned", ""))
    assert same(settle(csv(frame))[0], PLAIN[~is_back])


def test_a_guests_order_is_not_given_to_the_customer_above(settle, same):
    frame = PLAIN.assign(order_id=ALL.order, user=ALL.user.astype(str).mask(IS_UNDONE, ""))
    assert same(settle(csv(frame))[0], PLAIN[~IS_UNDONE])


@pytest.mark.parametrize(
    ("name", "no", "yes"),
    [("click", 0, 1), ("clk", 0, 1), ("label", 0.0, 1.0), ("is_watched", False, True),
     ("Converted", "N", "Y"), ("booking_bool", 0, 1), ("target", -1, 1), ("opened", "", "yes"),
     ("purchased_within_7d", 0, 1), ("label_buy", 0, 1), ("rented", 0, 1)],
)  # fmt: skip
@pytest.mark.parametrize(
    "others", [{}, {"like": (ALL.index % 9 == 1) * 1, "is_mobile": ALL.index % 2}]
)
def test_non_events_never_count(settle, same, name, no, yes, others):
    took_place = ALL.index % 3 == 1
    frame = PLAIN.assign(**others, **{name: np.where(took_place, yes, no)})
    for source in (csv(frame), frame):
        dataset, asked = settle(source)
        assert asked == 1
        assert same(dataset, PLAIN[took_place])


def test_an_outcome_of_any_name_shows_in_the_time_spent(settle, same):
    tapped = ALL.index % 2
    dataset, _ = settle(PLAIN.assign(tapped=tapped, watch_time=tapped * ALL.index))
    assert same(dataset, PLAIN[tapped == 1])


def test_a_few_missing_times_can_be_dropped_as_advised(read, same):
    content = csv(PLAIN.assign(time=ALL.time.mask(IS_UNDONE)))
    assert "--where 'time!='" in read(content).dataset.time_problem
    assert same(read(content, where="time!=").dataset, PLAIN[~IS_UNDONE])


def test_flags_of_context_need_no_option(read, same):
    flags = dict.fromkeys(("is_mobile", "reordered", "promo"), ALL.index % 2)
    assert same(read(PLAIN.assign(**flags, click=1, like=ALL.index % 2)).dataset, PLAIN)


def test_a_lone_flag_is_no_rating_unless_it_is_named_like_one(read):
    pairs = ALL[["user", "item"]]
    with pytest.raises(OptionNeeded, match="--rating none"):
        read(pairs.assign(is_mobile=ALL.index % 2))
    assert read(pairs.assign(liked=ALL.index % 2)).dataset.feedback == "explicit"


@pytest.mark.parametrize("person", ["customer_unique_id", "buyer_master_key", "billing_email"])
@pytest.mark.parametrize("with_order", [False, True])
def test_an_id_that_is_new_for_each_order_is_not_the_user(settle, same, person, with_order):
    frame = PLAIN.rename(columns={"user": person}).assign(customer_id=ALL.order + 7, user_zone_id=1)
    dataset, asked = settle(frame.assign(order_id=ALL.order) if with_order else frame)
    assert asked == 1
    assert same(dataset, PLAIN)


def test_a_group_of_users_is_not_asked_about(read, same):
    assert same(read(PLAIN.assign(user_group_id=ALL.user // 2, x=0)).dataset, PLAIN)


@pytest.mark.parametrize("device", ["user_pseudo_id", "anonymous_id", "device_id"])
@pytest.mark.parametrize("options", [{}, {"drop_incomplete": True}])
def test_a_device_stands_in_for_users_who_are_mostly_unknown(settle, same, device, options):
    known = ALL.user.astype(str).where(ALL.user % 5 == 0, "")
    frame = PLAIN.assign(user=known, user_country_code="de", **{device: ALL.user})
    assert same(settle(csv(frame), **options)[0], PLAIN)


LATER = ALL.time + pd.to_timedelta(ALL.order % 5 + 2, unit="D")
BORN = pd.Timestamp("1999-01-01") + pd.to_timedelta(ALL.user, unit="D")
MADE = pd.Timestamp("2001-01-01") + pd.to_timedelta(ALL.item, unit="D")
SECONDS = ALL.time.dt.as_unit("s").astype(int)


@pytest.mark.parametrize(
    "columns",
    [
        {"placed": ALL.time},
        {"delivered": LATER, "placed": ALL.time},
        {"a": BORN, "b": MADE, "placed": ALL.time},
        {"created_at": BORN, "placed": ALL.time},
        {"day": ALL.time.dt.date, "moment": ALL.time},
        {"time": ALL.index % 50, "started": ALL.time},
        {"visitStart": SECONDS, "phone": 1_700_000_000 + ALL.index},
        {"Date": ALL.time.dt.strftime("%d.%m.%Y"), "Time": ALL.time.dt.strftime("%H:%M:%S")},
        {"x": (ALL.time + pd.Timedelta("2h")).dt.strftime("%a %b %d %Y %X GMT+0200 (CEST)")},
        {"x": (ALL.time - pd.Timedelta("210min")).dt.strftime("%d %b %Y %X -03:30")},
        {"x": ALL.time.dt.strftime("%a %b %d %X +0000 %Y")},
        {"x": (ALL.time - pd.Timedelta("7h")).dt.strftime("%b %d, %Y %I:%M:%S %p PDT")},
        {"x": ALL.time.dt.strftime("%d.%m.%Y %X Uhr")},
        {"Ticks": SECONDS * 10**7 + 621_355_968_000_000_000},
        {"timestamp": SECONDS * 10**7 + 116_444_736_000_000_000},
        {"visit_time": SECONDS * 10**6 + 11_644_473_600_000_000},
        {"x": ALL.time.dt.strftime("%d/%b/%Y:%X +0000")},
    ],
    ids=str,
)
def test_the_time_is_found_by_content(read, same, columns):
    frame = ALL[["user", "item"]].assign(colour="red", shop="a", **columns)
    assert same(read(csv(frame)).dataset, PLAIN)


def test_an_items_date_is_no_time(read):
    dataset = read(ALL[["user", "item"]].assign(a=MADE, born="x", c="y")).dataset
    assert (dataset.events.times, dataset.time_problem) == (None, None)


@pytest.mark.parametrize("order", [["user", "time", "item"], ["time", "user", "item"]])
def test_dates_are_never_ids(read, same, order):
    assert same(read(csv(ALL[order], header=False)).dataset, PLAIN)
    with pytest.raises(OptionNeeded, match="may be a time"):
        read(csv(ALL.assign(time=SECONDS + ALL.index)[order], header=False))


@pytest.mark.parametrize(
    "first", ["u1\t2020-01-01T10:00:00Z\tSong", "u1\tb7\tTitle", "ann\tx\tBook"]
)
def test_a_title_like_a_name_makes_no_header(read, first):
    lines = [first, *(first.replace("1", str(n)) + f" {n}" for n in range(2, 6))]
    lines += ["bob\tx\ty", "cy\tx\ty"] * first.startswith("ann")
    assert read("\n".join(lines), user=1, item=3, rating="none", time="none").rows == len(lines)


@pytest.mark.parametrize(("separator", "other"), [("\t", "plain"), (",", "plain"), (",", '"a, b"')])
def test_stray_quotes_lose_no_rows(read, separator, other):
    notes = [other, *["plain"] * (len(ALL) - 1)]
    notes[20], notes[60] = '"Unclosed', 'Mix 12"'
    lines = [separator.join(map(str, row)) for row in zip(ALL.user, ALL.item, notes, strict=True)]
    content = "\n".join([separator.join(["user", "item", "note"]), *lines])
    if other == "plain":
        assert read(content).rows == len(ALL)
    else:
        with pytest.raises(OptionNeeded, match=r"line 22: .*--quote none"):
            read(content)


def test_a_late_stray_quote_is_refused_with_an_option_that_works(settle):
    lines = [f"u{n % 99}\t{n}\tTune\n" for n in range(21_000)]
    lines[20_500], lines[20_600] = 'u1\t1\t"Tune\n', 'u1\t2\tTune"\n'
    dataset, asked = settle("user\titem\tnote\n" + "".join(lines))
    assert (len(dataset.events), asked) == (21_000, 1)


def test_reviews_of_several_lines_are_not_taken_for_rows(read):
    frame = ALL[["user", "item"]].assign(review="Good.\nFast, cheap, fine")
    assert read(csv(frame)).rows == len(ALL)


@pytest.mark.parametrize("layout", ["long", "adjacency"])
def test_blocks_under_an_id_are_named(read, layout):
    with pytest.raises(InputError, match="not a supported layout"):
        read("1:\n7,3,2020-01-01\n8,4,2020-01-02\n2:\n9,1,2020-01-03\n", layout=layout)


@pytest.mark.parametrize(
    ("condition", "kept"),
    [
        ("time>=2021-02-01", ALL.time >= "2021-02-01"),
        (f"time<={ALL.time[9]:%Y-%m-%d}", ALL.time.dt.date <= ALL.time[9].date()),
        (f"time!={ALL.time[9]:%Y-%m-%d}", ALL.time.dt.date != ALL.time[9].date()),
        (f"time>{ALL.time[9]}", ALL.time > ALL.time[9]),
    ],
)
def test_where_compares_dates_however_they_are_spelt(read, condition, kept):
    for times in (ALL.time, SECONDS, ALL.time.dt.strftime("%d/%m/%Y %X")):
        assert read(PLAIN.assign(time=times), where=condition).rows == kept.sum()
    with pytest.raises(InputError, match="not a date"):
        read(PLAIN, where="item>2021-01-01")


@pytest.mark.parametrize("spelling", ["Z\u00fcrich", "Zu\u0308rich"])
def test_where_knows_both_spellings_of_an_accent(read, spelling):
    frame = PLAIN.assign(city=np.resize(["Z\u00fcrich", "Zu\u0308rich", "Bern"], len(ALL)), x=0)
    assert read(frame, where=f"city!={spelling}").rows == len(ALL) / 3


@pytest.mark.parametrize("rows", [3, 30])
@pytest.mark.parametrize(
    ("times", "stray"),
    [
        *((ALL.time.astype(str), f"{year}-01-01 00:00:00") for year in (9999, 2031, 1970, 1900)),
        *((SECONDS, stray) for stray in (0, -1, 2**31 - 1, 1_610_000_000_000)),
        *((SECONDS * 1000, stray) for stray in (0, 253_402_300_799_000)),
        (ALL.time.dt.strftime("%Y%m%d").astype(int), 99991231),
    ],
    ids=range(11),
)
def test_a_placeholder_is_no_time_and_can_be_dropped_as_advised(read, times, stray, rows):
    frame = PLAIN.assign(time=times.mask(ALL.index < rows, stray))
    with pytest.raises(OptionNeeded, match=r"line 2: .*placeholder") as refusal:
        read(csv(frame))
    dataset = read(csv(frame), **suggested(refusal)).dataset
    assert dataset.events.times.tolist() == read(csv(frame[rows:])).dataset.events.times.tolist()


@pytest.mark.parametrize("stray", [2**31 - 1, 1_610_000_000_000, 253_402_300_799])
def test_one_far_future_time_does_not_become_the_present(read, stray):
    dataset = read(PLAIN.assign(time=SECONDS.mask(ALL.index == 9, stray))).dataset
    times = prepare(dataset, "ranking")[0].events.times
    assert (times.min(), times.max()) == (SECONDS.min(), SECONDS.max())


def test_a_placeholder_does_not_hide_a_column_of_unix_times(read):
    frame = PLAIN.assign(time=SECONDS.mask(ALL.index == 9, 0))
    with pytest.raises(OptionNeeded, match=r"line 10: .*placeholder"):
        read(csv(frame, header=False))


@pytest.mark.parametrize("seed", range(10))
def test_times_that_thin_out_or_span_1970_are_sound(read, seed):
    rng = np.random.default_rng(seed)
    for days in (15_000 + rng.exponential(200, len(ALL)), rng.uniform(-2000, 18_000, len(ALL))):
        read(PLAIN.assign(time=pd.to_datetime(days, unit="D"))).dataset.require_times()


@pytest.mark.parametrize(
    ("spelling", "months"),
    [
        ("{d}. {m} {y}", "Jan. Feb. März Apr. Mai Juni Juli Aug. Sept. Okt. Nov. Dez."),
        ("{d} {m} {y}", "janv. févr. mars avr. mai juin juil. août sept. oct. nov. déc."),
        ("{d} de {m} de {y}", "enero feb marzo abril mayo jun jul agosto sept oct nov diciembre"),
        ("{d}-{m}-{y}", "gen feb mar apr mag giu lug ago set ott nov dic"),
        ("{y}年{m}月{d}日", "1 2 3 4 5 6 7 8 9 10 11 12"),
    ],
)
def test_dates_in_other_languages(read, same, spelling, months):
    dates = [
        spelling.format(d=time.day, m=months.split()[time.month - 1], y=time.year) + f" {time:%X}"
        for time in ALL.time
    ]
    assert same(read(csv(ALL[["user", "item"]].assign(x=dates))).dataset, PLAIN)


@pytest.mark.parametrize(
    ("name", "undone", "usual"),
    [
        ("Order Status", "Declined", "Shipped"),
        ("État", "Annulée", "Livrée"),
        ("situação", "cancelado", "entregue"),
        ("fulfilment", "Refunded", "sent"),
        ("行为类型", "pv", "buy"),
        ("order_cancelled", "Y", "N"),
        ("added_to_cart", "0", "1"),
        ("Net sales", "-2.50", "2.50"),
        ("Amount Refunded", "9.50", "0.00"),
        ("qty_canceled", "1.0000", "0.0000"),
        ("status", "Pending payment", "pending"),
        ("return_date", "2021-10-01", ""),
        ("Date Cancelled", "2021-10-01", ""),
        ("return_reason", "too small", ""),
        ("type", 1, 4),
        ("event_code", 1, 4),
        ("order_status_id", 7, 5),
    ],
)
def test_undone_orders_are_noticed(settle, same, name, undone, usual):
    dataset, asked = settle(csv(PLAIN.assign(x=1, **{name: np.where(IS_UNDONE, undone, usual)})))
    assert (asked, same(dataset, PLAIN[~IS_UNDONE])) == (1, True)


@pytest.mark.parametrize(
    ("role", "nobody"),
    [
        ("user", "Walk-in Customer"),
        ("user", "[deleted]"),
        ("user", "00000000-0000-0000-0000-000000000000"),
        ("item", "(not set)"),
    ],
)
def test_a_word_for_nobody_is_no_id(settle, same, role, nobody):
    frame = PLAIN.assign(**{role: PLAIN[role].astype(str).mask(IS_UNDONE, nobody)})
    assert same(settle(csv(frame))[0], PLAIN[~IS_UNDONE])


def test_loans_types_of_items_and_pending_orders_need_no_option(read, same):
    others = {
        "return_date": LATER.mask(IS_UNDONE),
        "type": ALL.item % 3,
        "status": np.where(IS_UNDONE, "pending", "paid"),
    }
    assert same(read(csv(PLAIN.assign(**others))).dataset, PLAIN)


def test_an_email_has_no_case_but_other_ids_do(read, same):
    clean = PLAIN.assign(user=ALL.user.map("ann{}@example.org".format))
    typed = clean.assign(user=clean.user.mask(ALL.index % 4 == 0, clean.user.str.title()))
    dataset = read(csv(typed)).dataset
    assert same(dataset, clean)
    assert {"Ann1@Example.Org", "ann2@example.org"} <= set(dataset.user_ids.to_pylist())
    assert read(typed.assign(user=typed.user.str.replace("@", ""))).report()["users"] == 80


def test_a_customer_0_with_many_addresses_is_many_people(settle, read, same):
    frame = PLAIN.assign(user=ALL.user.mask(IS_UNDONE, 0), email=ALL.user, x=0)
    assert same(settle(csv(frame))[0], PLAIN)
    assert read(PLAIN.assign(user=ALL.user - 1, session_id=ALL.index, x=0)).rows == len(ALL)


def test_ids_are_one_where_only_some_files_made_floats_of_them(read, same):
    content = csv(PLAIN[:100]) + csv(PLAIN[100:].astype({"item": float}), header=False)
    assert same(read(content).dataset, PLAIN)


RATED = ALL.drop(columns="order")


def test_deleted_ratings_are_noticed(settle, same):
    frame = RATED.assign(deleted_at=np.where(IS_UNDONE, "2022-01-01", "NULL"))
    assert same(settle(csv(frame))[0], RATED[~IS_UNDONE])


@pytest.mark.parametrize(("own", "average"), [("user_rating", "rating"), ("stars_x", "stars_y")])
def test_an_items_average_is_not_the_rating(settle, same, own, average):
    dataset, asked = settle(PLAIN.assign(**{average: ALL.item % 9 / 2, own: ALL.rating}))
    assert (asked, same(dataset, RATED)) == (1, True)


def test_an_orders_line_is_not_the_item(settle, same):
    frame = PLAIN.rename(columns={"item": "name"}).assign(item_id=ALL.index, x=0)
    assert same(settle(frame)[0], PLAIN)


def test_namesakes_stay_apart_by_their_address(read, same):
    frame = PLAIN.rename(columns={"user": "buyer-email"})
    frame["buyer-name"] = np.where(ALL.user % 2, "Ann Lee", "Bo Li")
    assert same(read(frame).dataset, PLAIN)


def test_an_id_beside_a_named_one_is_not_guessed_among_two(read):
    with pytest.raises(OptionNeeded, match="--user"):
        read(ALL[["order", "user", "item"]].set_axis(["tilaus", "asiakas", "sku"], axis=1))


@pytest.mark.parametrize("join", [", ".join, "|".join, " ".join, str])
def test_baskets_in_one_cell_are_not_items(read, join):
    baskets = ALL[ALL.index % 7 > 0].groupby(["user", "order"]).item
    frame = baskets.agg(lambda items: join([f"N{item}" for item in items])).reset_index()
    with pytest.raises(InputError, match="lists several items"):
        read(csv(frame))


@pytest.mark.parametrize("spelling", ["Film {0}, The", "{0}|{1}", "Area {0} {1}", "1.{0},2.{1}"])
def test_titles_and_keys_in_parts_are_items(read, spelling):
    items = [spelling.format(item, 100 + item * 7 % 25) for item in ALL.item]
    assert read(csv(PLAIN.assign(item=items))).report()["items"] == 25
