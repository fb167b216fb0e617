import logging
import tracemalloc
from collections import Counter

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from cfmeta.datasets.id_files import read_pairs
from cfmeta.datasets.options import READER_VERSION, ReadOptions
from cfmeta.datasets.reading import read_dataset
from cfmeta.errors import InputError, Skipped

BASE = "user,item,rating\na,x,1\nb,x,2\nc,y,3\n"


def test_ids_are_returned_unchanged(read):
    ids = ["007", "7", "NA", "null", "034545104X", "Zoë"]
    dataset = read("".join(f"{name},{name},3\n" for name in ids)).dataset
    assert dataset.user_ids.to_pylist() == ["007", "7", "034545104X", "NA", "Zoë", "null"]
    assert dataset.item_ids == dataset.user_ids


def test_two_spellings_of_an_accent_are_one_id_in_the_files_own_spelling(read):
    composed, apart = "Zo\u00eb", "Zoe\u0308"
    content = f"user,item\n{apart},x\nZof,x\nc,y\n"
    dataset = read(content, test=f"{composed},y\n", social=f"{composed},c\nc,Zof\n").dataset
    assert dataset.user_ids.to_pylist() == ["Zof", apart, "c"]
    assert (dataset.test.users.tolist(), dataset.links.tolist()) == ([1], [[1, 2], [2, 0]])


def third_column(value, users=70):
    rng = np.random.default_rng(0)
    return "".join(f"{n % users},{n % 37},{value(rng, n % 37)}\n" for n in range(400))


# One pair in ten has a second tag, and the five tags are equally common.
TAGS = "".join(
    f"{n % 70},{n % 37},{(n // 10 + extra) % 5 + 1}\n"
    for n in range(400)
    for extra in range(1 + (n % 10 == 0))
)


@pytest.mark.parametrize(
    ("content", "doubt"),
    [
        (third_column(lambda rng, item: rng.integers(1, 9)), "ends at 8"),
        (third_column(lambda rng, item: min(rng.geometric(0.35), 10)), "like counts"),
        (third_column(lambda rng, item: rng.choice([1, 1, 1, 2])), "like counts"),
        (third_column(lambda rng, item: rng.choice([0, 0, 0, 1, 1, 2])), "like counts"),
        (third_column(lambda rng, item: rng.integers(1, 6), users=4), "like tags"),
        (TAGS, "like tags"),
        (third_column(lambda rng, item: item % 5 + 0.99), "each item always"),
    ],
    ids=range(7),
)
def test_counts_tags_and_prices_do_not_pass_for_ratings(read, content, doubt):
    with pytest.raises(InputError, match=f"{doubt}.*--rating 3"):
        read(content)
    assert read(content, rating=3).dataset.feedback == "explicit"


@pytest.mark.parametrize("scale", [range(1, 6), range(11), (0, 1), (-1, 0, 1), (0.5, 1, 4.5)])
def test_ratings_known_only_by_their_place_are_announced(read, caplog, monkeypatch, scale):
    monkeypatch.setattr(logging.getLogger("cfmeta"), "propagate", True)
    content = third_column(lambda rng, item: rng.choice(scale))
    read(content, rating=3)
    assert not caplog.text
    assert read(content).dataset.feedback == "explicit"
    assert "'column 3' is taken for ratings" in caplog.text


def test_long_numeric_ids_stay_distinct(read):
    ids = [2**62 + offset for offset in range(3)]
    frame = pd.DataFrame({"user": ids, "item": [1, 2, 1]})
    for source in (frame, frame.to_csv(index=False), frame.to_json(orient="records", lines=True)):
        assert read(source).dataset.user_ids.to_pylist() == list(map(str, ids))
    with pytest.raises(InputError, match="lost digits"):
        read(frame.astype(float))


def test_a_parquet_test_file_shares_the_codes(read, tmp_path):
    path = tmp_path / "test.parquet"
    pd.DataFrame({"user": [1, 0], "item": [9, 9], "rating": [5, 5]}).to_parquet(path)
    reading = read("1,8,1\n2,9,2\n3,9,3\n", test=path)
    dataset = reading.dataset
    assert dataset.user_ids.to_pylist() == ["0", "1", "2", "3"]
    assert (dataset.events.users.tolist(), dataset.test.users.tolist()) == ([1, 2, 3], [0, 1])
    assert dataset.test.feedback == "explicit"
    assert dataset.test.values.tolist() == [5, 5]
    assert (reading.report()["users"], reading.report()["test"]["new_users"]) == (3, 1)


def test_a_test_file_without_header_follows_the_training_file(read):
    dataset = read("item,user\nx,a\nx,b\ny,c\n", test="y,a\nx,c\n").dataset
    assert (dataset.test.users.tolist(), dataset.test.items.tolist()) == ([0, 2], [1, 0])


def test_a_test_file_needs_ratings_if_the_training_file_has_them(read):
    with pytest.raises(InputError, match=r"test\.csv: no ratings"):
        read(BASE, test="user,item\na,y\n")


@pytest.mark.parametrize(("rule", "rating"), [(None, 5), ("last", 5), ("first", 4), ("mean", 4.5)])
def test_a_repeated_pair_gives_one_rating(read, rule, rating):
    by_line = BASE + "d,x,4\nd,x,5\n"
    by_time = "user,item,rating,time\nd,x,5,9\na,x,1,1\nb,x,2,1\nc,y,3,1\nd,x,4,8\n"
    for content in (by_line, by_time):
        reading = read(content, duplicates=rule)
        assert reading.dataset.interactions.values.tolist() == [1, 2, 3, rating]
        report = reading.report()
        assert [report[key] for key in ("rows", "interactions", "merged")] == [5, 4, 1]
        assert report["rating_sum"] == 15


def test_repeated_events_are_a_log(read):
    dataset = read("a,x,1000000005\nb,x,1000000001\nc,y,1000000002\na,x,1000000003\n").dataset
    assert dataset.feedback == "log"
    assert dataset.interactions.values.tolist() == [2, 1, 1]
    assert (dataset.events.times - 1e9).tolist() == [3, 5, 1, 2]


def test_a_rating_of_zero_stays_in_the_matrix(read):
    matrix = read("a,x,0\nb,x,-2\nc,y,0.5\n").dataset.interactions.matrix()
    assert matrix.data.tolist() == [0, -2, 0.5]


@pytest.mark.parametrize(
    ("content", "options", "feedback", "values"),
    [
        ("a,x,5\nb,x,5\nc,y,5\n", {}, "implicit", [1, 1, 1]),
        ("a,x\nb,x\nc,y\n", {}, "implicit", [1, 1, 1]),
        ("#a,x,1\nb,x,2\nc,y,3\n", {}, "explicit", [1, 2, 3]),
        ("user,item,tagID\na,x,1\nb,x,2\nc,y,3\n", {}, "implicit", [1, 1, 1]),
        ("a,x,978300760\nb,x,978300761\nc,y,978300762\n", {}, "implicit", [1, 1, 1]),
        (BASE.replace("rating", "Unit Price"), {}, "implicit", [1, 1, 1]),
        (BASE.replace("rating", "Menge"), {}, "counts", [1, 2, 3]),
        ("order_id,email,sku\n1,a,x\n1,b,x\n2,c,y\n", {}, "implicit", [1, 1, 1]),
        (BASE + "a,Total,4\n", {}, "explicit", [4, 1, 2, 3]),
        ("user,item,plays\na,x,1\nb,x,200\nc,y,3\nc,x,0\n", {}, "counts", [1, 200, 3]),
        ("a,x,1\nb,x,200\nc,y,3\n", {"count": 3}, "counts", [1, 200, 3]),
        ("a,x,1\nb,x,200\nc,y,3\n", {"rating": 3}, "explicit", [1, 200, 3]),
        ("a,x,1\nb,x,200\nc,y,3\n", {"rating": "none"}, "implicit", [1, 1, 1]),
        (BASE, {"feedback": "implicit"}, "implicit", [1, 1, 1]),
        (BASE, {"feedback": "counts"}, "counts", [1, 2, 3]),
        (BASE + "d,x,\nd,y,nan\n,x,1\n", {"drop_incomplete": True}, "explicit", [1, 2, 3]),
        (BASE + "d,x,99.0\nd,y,skip\n", {"missing": [99, "skip"]}, "explicit", [1, 2, 3]),
        (BASE + "d,x,0.5\n", {"where": "rating >= 1"}, "explicit", [1, 2, 3]),
        ("notes 1,2,3\n" + BASE, {"skip": 1}, "explicit", [1, 2, 3]),
        ('user,item,plays\na,x,"1,234"\nb,x,2\nc,y,3\n', {"decimal": "."}, "counts", [1234, 2, 3]),
    ],
)
def test_feedback_and_values(read, content, options, feedback, values):
    dataset = read(content, **options).dataset
    assert (dataset.feedback, dataset.interactions.values.tolist()) == (feedback, values)


def test_where_filters_before_anything_is_checked(read):
    content = "visitorid,event,itemid\n1,buy,7\n,view,8\n2,cart,7\n3,buy,8\n4,view,9\n"
    report = read(content, where="event=buy|cart").report()
    assert (report["users"], report["items"]) == (3, 2)
    assert report["dropped"] == {"that fail event=buy|cart": 2}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("user,item,rating\n", "no rows"),
        ("a,x,1\nb,y,2\n", "only 2 user"),
        (BASE + "\nd,x,\n", "line 6: no rating.*--drop-incomplete"),
        (BASE + "d,x,nan\n", "line 5: no rating"),
        (BASE + ",x,1\n", "line 5: no user"),
        (BASE + "d,x,good\n", "line 5: 'good' in 'rating' is not a rating"),
        (BASE + "d,x,inf\n", "line 5: 'inf'"),
        (BASE + "d,x\n", "line 5: 2 field"),
        (BASE + "d,x,3,5\n", "line 5: 4 field"),
        ("1,2\n1,3,4\n2,3,4\n3,2,5\n", "line 1: 2 field"),
        ("1,2,five\n1,3,4\n2,3,4\n3,2,5\n", "line 1: 'five'"),
        ('user,item,note\na,x,"open,\nb,x,\nc,y,\nd,y,\n', "line 2: a quote"),
        ('user,item,note\na,x,"2\nlines"\nb,,\n', "line 4: no item"),
        ("a,x,1\nb,x,250\nc,y,3\n", "line 2: '250'.*--count 3"),
        ("a,x,1\nb,x,1\nc,y,1\nc,x,2\nd,x,1\nd,y,3\n", "--count 3"),
        ("user,item,rating\na,x,978300760\nb,x,978300761\nc,y,978300762\n", "looks like a time"),
        ("user,item,plays\na,x,1\nb,x,-2\n", "line 3: the count '-2'.*--where 'plays>0'"),
        ('user,item,plays\na,x,"1,234"\nb,x,2\n', "line 2: .*--decimal"),
        ("user;item;Menge\na;x;2\nb;x;1.200\n", "line 3: .*--decimal"),
        ("user;item;rating\na;x;567\nb;x;1.234\n", "line 3: .*--decimal"),
        ("user_id,customer_id,item\n1,2,3\n", "'user_id' and 'customer_id'.*--user"),
        ("user,item,score,stars\n1,2,3,4\n", "'score' and 'stars'.*--rating"),
        ("session,user,item\n1,NA,3\n2,NA,3\n3,7,4\n", "line 2: most rows.*--user"),
        ("1,2,3,4,5\n6,7,8,9,10\n", "5 columns and no header"),
        ("0,1,2\n5,6,4.0\n6,6,3.0\n7,8,1.0\n", "--header"),
        ("user,item\n1,9.78E+12\n2,9.78E+12\n3,5\n", "line 2: .*lost digits"),
        ('{"user": 1, "item": 2}\n{"user": 1, "it', "line 2: not a whole JSON record"),
        ('{"user": 1, "item": [2, 3]}\n', "a list"),
        ("a,x,4/5\nb,x,3/5\nc,y,1/5\n", "line 1: '4/5'.*--rating none"),
        (BASE + "Total,3,6\n", "line 5: 'Total'.*row of totals"),
        (BASE.replace("rating", "amount"), "'amount' may be a rating, a count"),
        ("order_id,product_id,quantity\n1,2,3\n", "names the user; set --user"),
        ("customer_id,price,name\n1,2,x\n", "names the item; set --item"),
        ("".join(f"{n},{n % 7},{n % 5 + 1}\n" for n in range(30)), "may number the rows"),
        ("user,item\n" + "a,x\n" * 400 + "b,y\0\0", "line 402: .*damaged"),
        ("just\none\ncolumn\n", "one field"),
        (bytes(range(256)), "not a table in a format"),
        (BASE + "d,x,\x1b[2J\n", r"'\\x1b\[2J'"),
    ],
)
def test_faults_are_refused_in_one_line(read, content, message):
    with pytest.raises(InputError, match=rf"data\.csv: .*{message}") as refusal:
        read(content)
    assert str(refusal.value).isprintable()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"user": "usr"}, "the nearest is 'user'"),
        ({"user": 9}, "positions run from 1 to 3"),
        ({"user": 1, "item": 1}, "two roles"),
        ({"where": "item=z"}, "no rows are left"),
        ({"min_user": 5}, "k-core"),
        ({"duplicates": "error"}, "user 'a' has item 'x' more than once"),
    ],
)
def test_options_that_do_not_fit_are_refused(read, options, message):
    with pytest.raises(InputError, match=message):
        read(BASE + "a,x,2\n", **options)


def timed(*times):
    return "user,item,when\n" + "".join(f'{n},{n % 2},"{time}"\n' for n, time in enumerate(times))


@pytest.mark.parametrize(
    ("times", "options"),
    [
        ((981072000, 982022400, 1009756800), {}),
        ((981072000000, 982022400000, 1009756800000), {}),
        ((20010202, 20010213, 20011231), {}),
        (("2001-02-02", "2001-02-13T00:00:00", "2001-12-31 00:00"), {}),
        (("2001-02-02T01:00+01:00", "2001-02-13T00:00Z", "2001-12-31T00:00Z"), {}),
        (("2001-02-02 01:00:00+01:00", "2001-02-13 00:00:00 UTC", "2001/12/31"), {}),
        (("02.02.2001", "13.02.2001", "31.12.2001"), {}),
        (("2/2/01 12:00 AM", "2/13/01 12:00 AM", "12/31/01 12:00 AM"), {}),
        (("2 Feb 2001", "February 13, 2001", "31-Dec-01"), {}),
        (("01-02-02", "01-02-13", "01-12-31"), {"date_order": "ymd"}),
        ((36924, 36935, 37256), {"time": "date"}),
    ],
)
def test_times_become_seconds(read, times, options):
    content = timed(*times).replace("when", options.get("time", "when"))
    dataset = read(content, **options).dataset
    dataset.require_times()
    assert dataset.events.times.tolist() == [981072000, 982022400, 1009756800]


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (("01/01/2024", "01/02/2024", "03/04/2024"), "line 3: day and month.*--date-order"),
        (("13/01/2024", "01/14/2024", "15/01/2024"), "line 3: .*not a date like the others"),
        (("2024-01-01", "2024-13-01", "2024-01-02"), "line 3: .*not a time"),
        ((978300760, "", 978300761), "line 3: '' in 'when' is not a time"),
        ((978300760000, 978300760, 978300761000), "line 3: .*not a time"),
        (("10:30:00.0000", "10:31:00.0000", "10:32:00.0000"), "line 2: .*not a time"),
        (("2020:01:15 10:00", "2020:02:15 10:00", "2020:03:15 10:00"), "line 2: .*not a time"),
        ((978300760.5, 978300761, "9.78E+08"), "lost digits"),
        (("10:30", "10:31", "10:32"), "line 2: .*not a time"),
        (("9.78E+08", "9.78E+08", "9.79E+08"), "lost digits"),
    ],
)
def test_unclear_times_are_refused_only_where_they_are_used(read, times, message):
    dataset = read(timed(*times)).dataset
    assert (len(dataset.events), dataset.events.times) == (3, None)
    with pytest.raises(InputError, match=rf"data\.csv: .*{message}"):
        dataset.require_times()


@pytest.mark.parametrize(
    "spelling",
    ["%d/%m/%Y %H:%M:%S", "%-m/%-d/%Y %-I:%M:%S %p", "%Y-%m-%d %H:%M:%S UTC", "%a %b %d %X %Y"],
)
def test_times_of_day_are_read_to_the_second(read, spelling):
    seconds = np.random.default_rng(0).integers(10**9, 2 * 10**9, 200)
    content = timed(*pd.to_datetime(seconds, unit="s").strftime(spelling))
    assert read(content).dataset.events.times.tolist() == seconds.tolist()


def test_work_that_needs_times_is_skipped_without_them(read):
    with pytest.raises(Skipped):
        read(BASE).dataset.require_times()


def test_ambiguous_times_do_not_pick_among_repeats(rows):
    content = "user,item,rating,date\na,x,4,01/02/2024\na,x,5,02/01/2024\n"
    content += "b,x,1,03/03/2024\nc,y,2,03/03/2024\n"
    with pytest.raises(InputError, match=r"which is later.*--date-order"):
        rows(content)
    assert rows(content, date_order="dmy")[0] == ("a", "x", 4)
    assert rows(content, date_order="mdy")[0] == ("a", "x", 5)


def test_the_core_matches_networkx_and_ignores_test_rows(read, rows):
    pairs = np.random.default_rng(0).integers(60, size=(260, 2))
    content = "".join(f"u{user},i{item}\n" for user, item in pairs)
    graph = nx.k_core(nx.Graph([(f"u{user}", f"i{item}") for user, item in pairs]), 3)
    expected = {tuple(sorted(edge, reverse=True)) for edge in graph.edges}
    assert 0 < len(expected) < 250
    everything = "".join(f"u{user},i{item}\n" for user in range(60) for item in range(60))
    for test in (None, everything):
        assert {row[:2] for row in rows(content, test=test, min_user=3, min_item=3)} == expected


def test_links_are_coded_and_drops_counted(read):
    links = "trustee,trustor,trust\na,c,1\nb,a,1\nb,a,1\nb,b,1\nzed,a,1\nc,b,-1\n"
    reading = read(BASE, social=links)
    assert reading.dataset.links.tolist() == [[0, 1], [2, 0]]
    assert list(reading.links_dropped.values()) == [1, 1, 1, 1]
    with pytest.raises(InputError, match=r"links\.csv: .*unknown user"):
        read(BASE, social="1,2\n2,3\n")


def test_pairs_keep_their_order_and_repeats(write):
    options = ReadOptions(user="who", item="what", rating="stars", min_user=5, skip=1)
    for content in ("what,who\nx,007\ny,7\nx,007\n", "007,x,300\n7,y,\n007,x,1\n"):
        users, items = read_pairs(write(content), options)
        assert (users.to_pylist(), items.to_pylist()) == (["007", "7", "007"], ["x", "y", "x"])


def test_incomplete_pairs_are_dropped_as_the_refusal_advises(write):
    path = write("user,item\na,x\n,y\n")
    with pytest.raises(InputError, match="--drop-incomplete"):
        read_pairs(path)
    assert read_pairs(path, ReadOptions(drop_incomplete=True))[0].to_pylist() == ["a"]


def test_the_header_of_a_pairs_file_outranks_positions(write):
    users, _ = read_pairs(write("user,item\na,x\n"), ReadOptions(user=2, item=1))
    assert users.to_pylist() == ["a"]


@pytest.mark.parametrize("seed", range(5))
def test_random_logs_match_a_naive_count(rows, seed):
    pairs = np.random.default_rng(seed).integers(-3, 15, size=(300, 2)).tolist()
    expected = [(str(u), str(i), n) for (u, i), n in sorted(Counter(map(tuple, pairs)).items())]
    assert rows("".join(f"{user} {item}\n" for user, item in pairs)) == expected


def test_memory_follows_the_rows(read):
    users = np.arange(120_000) // 2
    frame = pd.DataFrame({"user": users, "item": np.arange(120_000) % 100_000})
    tracemalloc.start()
    report = read(frame).report()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (report["users"], report["items"]) == (60_000, 100_000)
    assert peak < 30e6


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "mac_roman"])
def test_files_beside_a_legacy_one_may_be_unicode(read, write, encoding):
    train = "user,item\nMüller,x\nb,x\nc,y\n".encode("mac_roman")
    other = write("user,item\nMüller,y\n".encode(encoding), "other.csv")
    links = write("source,target\nMüller,b\n".encode(encoding), "friends.csv")
    options = ReadOptions(encoding="mac_roman")
    dataset = read_dataset(write(train), options, test=other, social=links)
    assert dataset.user_ids.to_pylist() == ["Müller", "b", "c"]
    assert dataset.links.size == 2
    assert read_pairs(other, options)[0].to_pylist() == ["Müller"]


def test_a_change_of_result_needs_a_new_reader_version(read):
    content = "user,item,rating,date\n10,b,4.5,2020-01-02\n9,a,0,2020-01-01\nx,a,2,2020-03-01\n"
    dataset = read(content).dataset
    assert READER_VERSION == 4, "pin the new version's results"
    events = dataset.events
    assert dataset.user_ids.take(events.users).to_pylist() == ["9", "10", "x"]
    assert (events.items.tolist(), events.values.tolist()) == ([0, 1, 0], [0, 4.5, 2])
    assert (events.times / 86_400).tolist() == [18262, 18263, 18322]
    assert dataset.fingerprint[:16] == "80bceacd55b69108", "stored results are keyed by this"
