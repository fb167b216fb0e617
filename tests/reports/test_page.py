import html
import json
import os
import re
import shutil
import subprocess
from itertools import combinations
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

import matplotlib
import pandas as pd
import pytest
from matplotlib.text import Text

from cfmeta.reports.charts.style import chart_style
from cfmeta.reports.page import SECTIONS, build_report
from cfmeta.reports.parts import Figure, Results
from cfmeta.stages.report.stage import REPORT_VERSION
from cfmeta.stages.report.tasks import weigh_features
from tests.reports import studies
from tests.reports.studies import AWKWARD

LONG = "RP3beta(alpha=0.6, beta=0.2, neighbours=400)"

pytestmark = pytest.mark.slow

PROBE = b"<script>%s</script>" % Path(__file__).with_name("probe.js").read_bytes()


@pytest.fixture(scope="module")
def results():
    """With every kind of figure, and awkward names throughout."""
    datasets, algorithms = studies.names("d", 10, AWKWARD), [*AWKWARD, LONG]
    scores = studies.random_scores(datasets, algorithms, designs=("AR", "1R"))
    results = studies.baselevel(scores, failures=[(datasets[1], algorithms[2], "error")])
    noises = {"KNN(k=1)": 1, "KNN(k=3)": 0.5, AWKWARD[1]: 2}
    results = studies.with_metalevel(results, {"RM": 4, AWKWARD[3]: 3}, noises)
    tables = {**results.tables, **studies.user_level(AWKWARD[:1], AWKWARD[1:4], AWKWARD)}
    tables["importance"] = pd.DataFrame(weigh_features(results)["importance"])
    return Results(tables, results.measures)


@pytest.fixture(scope="module")
def files(results):
    return build_report(results, "<script>alert(2)</script>")


def test_every_figure_and_table_has_its_files(files):
    page = files["index.html"].decode()
    assert {"index.html", *re.findall('<a href="([^#"]+)"', page)} == set(files)
    assert all(
        re.fullmatch(r"index\.html|(figures|tables|texts)/[a-z0-9-]+\.\w+", name) for name in files
    )
    kinds = [name.rpartition(".")[2] for name in files]
    assert kinds.count("svg") == kinds.count("pdf") == page.count("<figcaption>") > 20
    assert kinds.count("csv") == kinds.count("tex") == page.count("<table>") > 10
    ids = re.findall(' id="([^"]+)"', page)
    assert len(ids) == len(set(ids))


def test_the_findings_and_titles_are_pinned(files):
    """A change here needs a new REPORT_VERSION. The last digits vary with the machine."""
    texts = re.findall("(?s)<(?:dd|h3|summary)>(.*?)</", files["index.html"].decode())
    found = [re.sub(r"\d*\.\d+", "#", " ".join(html.unescape(text).split())) for text in texts]
    pinned = Path(__file__).with_name("pinned.txt").read_text("utf-8").splitlines()
    assert [f"version {REPORT_VERSION}", *found] == pinned


def test_pdfs_embed_truetype_fonts_only(files):
    for data in (data for name, data in files.items() if name.endswith(".pdf")):
        assert b"/FontFile2" in data
        assert b"/Type3" not in data


def test_no_labels_collide_or_leave_their_figure(results):
    for section in SECTIONS:
        for part in studies.parts_of(results, section):
            if isinstance(part, Figure):
                assert collisions(part.drawing) == [], part.title


def collisions(figure):
    """Of the texts that are really drawn."""
    drawn, draw = [], Text.draw

    def record(text, renderer):
        if text.get_visible() and text.get_text():
            drawn.append((text.get_text(), text.get_window_extent(renderer).padded(-1)))
        draw(text, renderer)

    with chart_style(), mock.patch.object(Text, "draw", record):
        figure.draw_without_rendering()
    cut = [text for text, box in drawn if figure.bbox.count_contains(box.corners()) < 4]
    return cut + [(a, b) for (a, one), (b, other) in combinations(drawn, 2) if one.overlaps(other)]


def test_names_stay_text_in_figures(files):
    pictures = {name: ElementTree.fromstring(files[name]) for name in files if name.endswith("svg")}
    texts = set(pictures["figures/which-algorithm-wins-where-ranking-ndcg-10.svg"].itertext())
    assert {name.replace("\n", " ") for name in AWKWARD} <= texts
    assert b"<script>alert" not in files["index.html"]


def test_the_same_tables_give_the_same_bytes(monkeypatch):
    results = studies.baselevel(studies.random_scores(["d"], ["a", "b"]))
    first = build_report(results, "")
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1")
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        assert build_report(results, "") == first


def in_chromium(page, folder):
    """What the probe finds."""
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if not browser:
        pytest.skip("needs Chromium")
    (folder / "index.html").write_bytes(page.replace(b"</body>", PROBE + b"</body>"))
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking "
    flags += "disable-component-update disable-sync dump-dom"
    flags += " no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
    command = [browser, *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={folder}/user"]
    command.append((folder / "index.html").as_uri())
    dom = subprocess.run(command, capture_output=True, check=True, timeout=300).stdout.decode()
    return json.loads(html.unescape(re.search("<title>(.*?)</title>", dom)[1]))


def test_in_a_browser(files, tmp_path):
    found = in_chromium(files["index.html"], tmp_path)
    assert found["figures"] > 20
    assert (found["overlaps"], found["cut"], found["overflow"]) == ([], [], False)
    assert (found["scripts"], found["loaded"]) == (2, 0)
    assert set(AWKWARD) <= set(found["datasets"])
    ascending, descending = found["sorted"]
    assert ascending == sorted(ascending) == descending[::-1] != descending
