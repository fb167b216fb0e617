import gzip
import hashlib
import io
import json
import re
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import requests
from click.testing import CliRunner

from cfmeta.cli import cli
from cfmeta.datasets import catalogue, cunha, downloads
from cfmeta.datasets.reading import read_dataset
from cfmeta.errors import InputError

RATINGS = b"1 1 2\n2 1 4\n3 2 3.5\n"


def checksum(data):
    return "sha256:" + hashlib.sha256(data).hexdigest()


@pytest.fixture
def server(monkeypatch, tmp_path):
    """Serves `server.files` on loopback, stopping halfway through those in `server.cut`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.requests.append(self.path)
            if self.path not in site.files:
                return self.send_error(404)
            data = site.files[self.path]
            self.send_response(200)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            return self.wfile.write(data[: len(data) // 2] if self.path in site.cut else data)

        def log_message(self, *arguments):
            pass

    site = HTTPServer(("127.0.0.1", 0), Handler)
    site.files, site.cut, site.requests = {}, set(), []
    site.url = f"http://127.0.0.1:{site.server_port}"
    monkeypatch.setattr(downloads, "RETRY_SECONDS", (0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("CFMETA_DATA", str(tmp_path / "store"))
    threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
    yield site
    site.shutdown()
    site.server_close()


@pytest.fixture
def offer(server, monkeypatch):
    """Make `toy` the catalogue's only entry."""

    def offer(path, **fields):
        toy = {"url": server.url + path, "family": "toys", "credit": "Us", "licence": "CC0"}
        monkeypatch.setattr(catalogue, "_listing", lambda: {"toy": toy | fields})

    return offer


def test_the_shipped_entries_are_complete():
    entries = [catalogue.entry(name) for name in catalogue.names()]
    assert len(entries) >= 30
    assert len({each.family for each in entries}) >= 12
    assert len({(each.url, each.member) for each in entries}) == len(entries)
    for file in [*entries, *(each.social for each in entries if each.social)]:
        assert bool(file.checksum) == bool(file.checksum_from)
        assert re.fullmatch(r"(sha256:[0-9a-f]{64}|md5:[0-9a-f]{32})?", file.checksum or "")
        if file.checksum and "githubusercontent" in file.url:
            assert re.search("/[0-9a-f]{40}/", file.url)
    assert all(remote.checksum for remote in cunha.listing().metafeatures.values())


def test_an_archive_is_downloaded_once(server, offer, tmp_path):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("../toy/ratings.txt", RATINGS)
        archive.writestr("toy/trust.txt", "1 2 1\n")
    server.files["/toy.zip"] = data = buffer.getvalue()
    offer("/toy.zip", checksum=checksum(data), member="ratings.txt", social={"member": "trust.txt"})
    files = catalogue.fetch("toy")
    assert catalogue.fetch("toy") == files
    assert server.requests == ["/toy.zip"]
    assert {path for path in tmp_path.rglob("*") if path.is_file()} == {files.data, files.social}
    dataset = read_dataset(files.data, social=files.social)
    assert (dataset.events.values.tolist(), dataset.links.tolist()) == ([2, 4, 3.5], [[0, 1]])


@pytest.mark.parametrize(
    ("served", "is_cut", "has_checksum", "message"),
    [
        (RATINGS, True, True, "cut off"),
        (RATINGS, True, False, "cut off"),
        (RATINGS.replace(b"4", b"5"), False, True, "checksum"),
        (gzip.compress(RATINGS, mtime=0)[:-9], False, False, "damaged"),
        (b"<!DOCTYPE html><p>Moved", False, False, "web page"),
        (None, False, True, "404"),
    ],
)
def test_a_failed_download_leaves_nothing_and_can_be_retried(
    server, offer, tmp_path, served, is_cut, has_checksum, message
):
    server.files = {"/r.txt": served} if served else {}
    server.cut = {"/r.txt"} if is_cut else set()
    offer("/r.txt", checksum=checksum(RATINGS) if has_checksum else None)
    with pytest.raises(InputError, match=message):
        catalogue.fetch("toy")
    assert not list((tmp_path / "store/toy").iterdir())
    server.files, server.cut = {"/r.txt": RATINGS}, set()
    assert catalogue.fetch("toy").data.read_bytes() == RATINGS


def test_an_unwritable_folder_names_the_variable(offer, write):
    offer("/r.txt")
    with pytest.raises(InputError, match="CFMETA_DATA"):
        catalogue.fetch("toy", write("not a folder"))


def test_data_behind_a_sign_up_gets_instructions(server, offer):
    offer("/form", member="r.txt", instructions="Ask nicely.")
    result = CliRunner().invoke(cli, ["datasets", "download", "toy"])
    path = catalogue.local_files("toy").data
    assert result.exit_code == 2
    assert f"Ask nicely. Then save r.txt as {path}" in result.stderr
    path.parent.mkdir(parents=True)
    path.write_bytes(RATINGS)
    assert (catalogue.fetch("toy").data, server.requests) == (path, [])


def test_the_commands_download_and_list(server, offer, tmp_path):
    server.files["/r.txt"] = RATINGS
    offer("/r.txt")

    def run(*arguments):
        return CliRunner().invoke(cli, ["datasets", *arguments, "--folder", str(tmp_path)])

    assert "the nearest is 'toy'" in run("download", "toi").stderr
    assert not json.loads(run("list", "--json").stdout)[0]["downloaded"]
    assert run("download", "toy").stdout == f"{tmp_path / 'toy/r.txt'}\n"
    assert re.search("toy +toys +downloaded, unchecked, no checksum +CC0", run("list").stdout)


def test_the_thesis_metadata_becomes_long_tables(server, monkeypatch):
    server.files = {
        "/names": b"dataset;ranking\njester1.csv;B,A,C\n",
        "/values": b"dataset;ranking\njester1.csv;0.9,0.8,NA\n",
        "/features": b'"dataset";"A-AUC";"size";\n"jester1";NA;7;\n',
    }
    listing = cunha.Listing(
        credit="",
        licence="",
        algorithms={"AUC": {"url": server.url + "/names"}},
        values={"AUC": {"url": server.url + "/values"}},
        metafeatures={"SL": {"url": server.url + "/features"}},
    )
    monkeypatch.setattr(cunha, "listing", lambda: listing)
    assert [path.read_text().split() for path in cunha.fetch()] == [
        [
            "dataset,family,task,algorithm,measure,value",
            "jester1,jester,ranking,A,AUC,0.8",
            "jester1,jester,ranking,B,AUC,0.9",
        ],
        ["dataset,set,feature,value", "jester1,SL,A.AUC,", "jester1,SL,size,7"],
    ]


def test_a_cut_transfer_is_tried_again_and_a_missing_file_is_not(server, offer):
    server.files, server.cut = {"/r.txt": RATINGS}, {"/r.txt"}
    for path, tries in (("/r.txt", 3), ("/gone.txt", 1)):
        offer(path)
        with pytest.raises(InputError, match=rf"save it as .*toy{path}"):
            catalogue.fetch("toy")
        assert server.requests.count(path) == tries


def test_an_untrusted_certificate_is_named(server, offer, monkeypatch):
    def refuse(*arguments, **options):
        raise requests.exceptions.SSLError("[SSL: CERTIFICATE_VERIFY_FAILED] self-signed")

    offer("/r.txt")
    monkeypatch.setattr(requests, "get", refuse)
    with pytest.raises(InputError, match=r"certificate.*REQUESTS_CA_BUNDLE"):
        catalogue.fetch("toy")
