import csv
import io

import numpy as np
import pandas as pd
import pytest

from cfmeta.reports.formats import cell_text, file_stem, number, to_csv, to_latex, with_counts


def test_csv_holds_no_formulas_and_keeps_numbers():
    rows = pd.DataFrame(
        {"=A1": ["=1+1", " @SUM(1)", "Zoë, 推荐", "a\rb"], "n": [-1.5, np.nan, 2, 3]}
    )
    cells = list(csv.reader(io.StringIO(to_csv(rows).decode("utf-8-sig"), newline="")))
    assert cells == [
        ["'=A1", "n"],
        ["'=1+1", "-1.5"],
        ["' @SUM(1)", ""],
        ["Zoë, 推荐", "2"],
        ["a\rb", "3"],
    ]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("$a_b$", r"\$a\_b\$"),
        ("50% & #1", r"50\% \& \#1"),
        (r"\input{x}", r"\textbackslash{}input\{x\}"),
        ("[1]", "{[}1{]}"),
        ("a--b\n\n^^5c", r"a{-}{-}b \textasciicircum{}\textasciicircum{}5c"),
        ("Zoë", "Zoë"),
        ("Zoe\u0308", "Zoë"),
    ],
)
def test_latex_keeps_names_as_text(name, expected):
    lines = to_latex(pd.DataFrame({name: [name], "x": [-0.5]})).decode().splitlines()
    assert lines[0] == r"\begin{tabular}{lr}"
    assert lines[2] == rf"{expected} & x \\"
    assert lines[4] == rf"{expected} & $-$0.5000 \\"


def test_counts_with_gaps_stay_whole():
    rows = with_counts(pd.DataFrame({"users": [458, np.nan], "score": [458, 0.5]}))
    assert [list(map(cell_text, rows[name])) for name in rows] == [["458", ""], ["458.0", "0.5000"]]


def test_file_names_are_plain_and_distinct():
    assert file_stem("Scores: ../Zoë/<b>", ()) == "scores-zoe-b"
    assert file_stem("Scores: 推荐", {"scores", "scores-2"}) == "scores-3"
    assert len(file_stem("x" * 500, ())) < 100


@pytest.mark.parametrize(
    ("value", "text"),
    [(0.15, "0.1500"), (-1e-7, "−1.000e-07"), (12345.6, "12,346"), (999.99, "1000"), (-0.0, "0")],
)
def test_numbers(value, text):
    assert number(value) == text
