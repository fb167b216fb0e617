"""Views, returns and guests never count as purchases unasked."""

import re
import shlex

import pytest

from cfmeta.errors import InputError

BOUGHT = [("a", "y", 1), ("b", "x", 1), ("c", "y", 1)]


def sales(name, odd, usual):
    return f"user,item,{name}\na,x,{odd}\na,y,{usual}\nb,x,{usual.upper()}\nc,y,{usual}\n"


def advice(refusal):
    return shlex.split(re.search(r"--where ('[^']*'|\S+)", str(refusal.value))[0])[1]


@pytest.mark.parametrize("options", [{}, {"feedback": "implicit"}, {"rating": "none"}])
@pytest.mark.parametrize(
    "content",
    [
        sales("Event", "view", "buy"),
        sales("action", "gesehen", "gekauft"),
        sales("behavior_type", "1", "4"),
        sales("type", "add_to_cart", "purchase"),
        sales("Order Status", "Partially refunded", "paid"),
        sales("what happened", "dislike", "like"),
        sales("is_returned", "true", "false"),
        sales("clicked", "0", "1"),
        sales("quantity", "-1", "1"),
        sales("Line Total", "-5.00", "5.00"),
        sales("price", "-$5.00", '"$1,234.50"'),
        sales("Betrag (€)", '"-5,00 €"', '"0,50 €"'),
        sales("discounted price", "-4.50", "4.50"),
        sales("amount", "(5.00)", "EUR 5.00"),
        sales("amount", '"0,50- €"', '"5,00 €"'),
        sales("", "pv", "buy").partition("\n")[2],
    ],
)
def test_mixed_rows_are_refused_with_advice_that_works(rows, content, options):
    with pytest.raises(InputError, match=r"line [12]: .*--where") as refusal:
        rows(content, **options)
    assert rows(content, where=advice(refusal), **options) == BOUGHT


@pytest.mark.parametrize(
    "content",
    [
        sales("event", "Buy", "buy"),
        sales("status", "shipped", "delivered"),
        sales("product type", "Return address labels", "cart"),
        sales("price", "-1.50", "-2"),
        sales("discount", "-1.50", "0"),
        sales("Discount Amount", "-1.50", "0"),
        sales("product_type", "Basket", "cart"),
        sales("ticket_type", "Return", "single"),
    ],
)
def test_rows_of_one_kind_need_no_option(read, content):
    assert read(content).rows == 4


@pytest.mark.parametrize(
    ("name", "values", "condition"),
    [
        ("event", "view view view purchase", "event=purchase"),
        ("clicked", "0 0 0 1", "clicked=1"),
        ("is_returned", "yes yes yes no", "is_returned=no"),
        ("status", "shipped delivered cancelled refunded", "status!=cancelled|refunded"),
    ],
)
def test_the_advice_keeps_the_purchases_however_rare(read, name, values, condition):
    lines = (f"{n},{n},{value}\n" for n, value in enumerate(values.split()))
    with pytest.raises(InputError) as refusal:
        read(f"user,item,{name}\n" + "".join(lines))
    assert advice(refusal) == condition


def test_amounts_with_a_currency_are_compared_by_value(rows):
    assert rows(sales("price", "$999.99", '"$1,000.50"'), where="price>1000") == BOUGHT
    with pytest.raises(InputError, match="not a number"):
        rows(sales("price", "$1.2M", "$2000"), where="price>1000")


def test_several_kinds_count_on_request(read):
    assert read(sales("event", "view", "buy"), where="event=buy|view").rows == 4


def test_a_condition_that_no_row_meets_is_told_the_values(read):
    with pytest.raises(InputError, match=r"event=sale; the column holds 'buy', 'return'$"):
        read(sales("event", "return", "buy"), where="event=sale")


@pytest.mark.parametrize("guest", ["NULL", "Guest", "\\N", "0", "-1"])
def test_guests_do_not_become_one_customer(read, guest):
    content = "customer,sku\n" + "".join(f"{n if n % 5 else guest},{n % 7}\n" for n in range(200))
    with pytest.raises(InputError, match=r"line 2: .* has 40 rows") as refusal:
        read(content)
    assert read(content, where=advice(refusal)).report()["users"] == 160
    assert read(content, user="customer").report()["users"] == 161


@pytest.mark.parametrize("header", ["Customer ID,sku\n", "who,sku\n", ""])
def test_the_advice_to_keep_a_heavy_user_0_works(read, header):
    content = header + "".join(f"{n if n % 5 else 0},{n % 7}\n" for n in range(200))
    with pytest.raises(InputError) as refusal:
        read(content)
    flag, value = shlex.split(re.search(r" or (--.*) to keep it", str(refusal.value))[1])
    assert read(content, **{flag.removeprefix("--"): value}).report()["users"] == 161


def test_user_0_is_one_rater_unless_items_repeat(read):
    def ratings(n_items):
        lines = (f"{n if n % 5 else 0},{n % n_items},{n % 3}\n" for n in range(200))
        return "user,item,rating\n" + "".join(lines)

    assert read(ratings(200)).report()["users"] == 161
    with pytest.raises(InputError, match="has 40 rows"):
        read(ratings(7))


def test_a_test_file_need_not_have_the_column_of_kinds(read):
    train = sales("event", "view", "buy")
    report = read(train, test="user,item\na,x\nb,y\n", where="event=buy").report()
    assert (report["rows"], report["test"]["rows"]) == (3, 2)
    with pytest.raises(InputError, match="unknown column 'event'"):
        read(train, test="user,item,action\na,x,view\n", where="event=buy")


def test_the_most_active_user_may_be_number_0(read):
    content = "".join(f"{user},{item}\n" for user in range(9) for item in range(60 // (user + 1)))
    assert read(content).report()["users"] == 9
