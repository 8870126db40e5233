"""The fetchers, against a server on the loopback interface."""

import bz2
import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import unquote

import pytest

from skstroke.datasets import (
    _fetchers,
    fetch_crohme,
    fetch_pendigits,
    fetch_quickdraw,
    fetch_usps,
)
from tests.io.helpers import contents, labelled, write, zipped


def compressed(text):
    """Write the `.Z` format with no repeats, for a text so short that each code has nine bits."""
    codes = sum(byte << 9 * at for at, byte in enumerate(text))
    return b"\x1f\x9d\x90" + codes.to_bytes((9 * len(text) + 7) // 8, "little")


DIGIT = b'.INCLUDE dene.doc\n.SEGMENT DIGIT 0 ? "8"\n.COMMENT 8 12 224\n.PEN_DOWN\n 1 2\n.PEN_UP\n'
USPS = bz2.compress(b"10 1:1 2:-1 17:0.5\n1 256:1\n")
DRAWINGS = "".join(
    json.dumps({"word": "paper clip", "drawing": [[[x], [0], [0]]]}) + "\n" for x in range(5)
)
FILES = {
    "ICFHR_package.zip": zipped(
        {
            "2013/TrainINKML/HAMEX.zip": zipped({"1.inkml": labelled("train")}),
            "2013/TestINKMLGT/1.inkml": labelled("2013"),
            "2013/TestINKML/1.inkml": labelled("without truth"),
        }
    ),
    "CROHME23.zip": zipped(
        {"INKML/18_em_0.inkml": labelled("2014"), "INKML/10_em_81.inkml": labelled("train")}
    ),
    "pendigits.zip": zipped({"pendigits-orig.tra.Z": compressed(DIGIT)}),
    "usps.bz2": USPS,
    "paper clip.ndjson": DRAWINGS.encode(),
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.n_requests += 1
        fault, body = self.server.fault, FILES.get(unquote(self.path[1:]))
        if fault == "missing" or body is None:
            self.send_error(404)
            return
        body = b"<html>Please log in.</html>" if fault == "wrong content" else body
        self.send_response(200)
        if fault != "cut, with no length":
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if fault.startswith("cut") else body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    """Point every fetcher at a local server, and at an empty cache."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.fault, server.n_requests = "", 0
        url = f"http://127.0.0.1:{server.server_port}"
        for name, remote in list(vars(_fetchers).items()):
            if isinstance(remote, _fetchers.Remote):
                checksum = remote.checksum and f"md5:{hashlib.md5(USPS).hexdigest()}"
                local = remote._replace(url=f"{url}/{remote.name}", checksum=checksum)
                monkeypatch.setattr(_fetchers, name, local)
        monkeypatch.setattr(_fetchers, "QUICKDRAW_URL", url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path))
        threading.Thread(target=server.serve_forever, args=[0.005]).start()
        yield server
        server.shutdown()


def fetch_clips(**options):
    return fetch_quickdraw("paper clip", n_per_class=3, **options)


# Each with the place for a copy downloaded by hand.
FETCHERS = [
    (fetch_pendigits, "pendigits.zip"),
    (fetch_usps, "usps.bz2"),
    (fetch_clips, "quickdraw/paper clip.ndjson"),
]


@pytest.mark.parametrize("subset", ["train", "2013", "2014"])
def test_crohme(subset):
    with pytest.warns(UserWarning, match=f"has 1 symbols in the subset '{subset}'"):
        symbols = fetch_crohme(subset)
    assert symbols.target.tolist() == [subset]
    assert "research only" in symbols.DESCR


def test_the_names_of_2014_pick_its_test_set(data_dir, tmp_path):
    parts = {path.name: path.read_bytes() for path in data_dir.glob("crohme-*.zip")}
    write(tmp_path, {"skstroke/CROHME23.zip": zipped(parts)})
    sources = fetch_crohme("2014").meta["source"]
    assert len(sources) == sources.str.contains("crohme-2014-test.zip").sum() == 10_019


def test_pendigits():
    digits = fetch_pendigits()
    assert contents(digits) == [("8", [[[1, -2]]])]
    assert digits.meta["writer"].tolist() == ["train-12"]
    with pytest.raises(ValueError, match=r"no readable pendigits-orig\.tes\.Z"):
        fetch_pendigits("test")


def test_usps():
    X, y = fetch_usps(return_X_y=True)
    assert X.shape == (2, 16, 16)
    assert (X[0, 0, 0], X[0, 0, 1], X[0, 1, 0]) == (1, 0, 0.75)
    assert y.tolist() == ["9", "0"]


def test_quickdraw():
    assert contents(fetch_clips()) == [("paper clip", [[[x, 0]]]) for x in range(3)]
    assert len(fetch_quickdraw(["paper clip"]).data) == 5
    with pytest.raises(ValueError, match="categories must be names"):
        fetch_quickdraw("../cat")


@pytest.mark.parametrize("fetch", [fetch for fetch, _ in FETCHERS])
def test_the_cache(server, tmp_path, fetch):
    with pytest.raises(OSError, match="download_if_missing is False"):
        fetch(download_if_missing=False)
    first = fetch(data_home=tmp_path / "new")
    again = fetch(data_home=tmp_path / "new", download_if_missing=False)
    assert first.target.tolist() == again.target.tolist()
    assert "Terms of use" in again.DESCR
    assert server.n_requests == 1


@pytest.mark.parametrize("fault", ["missing", "cut", "cut, with no length", "wrong content"])
@pytest.mark.parametrize(("fetch", "name"), FETCHERS)
def test_a_failure_leaves_nothing_and_says_where_a_copy_goes(server, tmp_path, fetch, name, fault):
    server.fault, path = fault, tmp_path / "skstroke" / name
    with pytest.raises(OSError, match="The download failed") as caught:
        fetch()
    assert str(caught.value).endswith(f"save it as {path}")
    assert not any(found.is_file() for found in tmp_path.rglob("*"))
    path.write_bytes(FILES[path.name])
    assert len(fetch().data)
    assert server.n_requests == 1


def test_a_copy_with_a_wrong_checksum_is_refused_and_kept(tmp_path):
    write(tmp_path, {"skstroke/usps.bz2": "mine"})
    with pytest.raises(OSError, match="does not have the checksum"):
        fetch_usps()
    assert (tmp_path / "skstroke/usps.bz2").read_text() == "mine"
