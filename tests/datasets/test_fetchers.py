"""The fetchers, against a server on the loopback interface."""

import bz2
import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import unquote
from zipfile import ZipFile

import pytest

from skstroke.datasets import (
    _fetchers,
    fetch_crohme,
    fetch_pendigits,
    fetch_quickdraw,
    fetch_usps,
)
from tests.io.helpers import contents, labelled, write, zipped
from tests.limits import full_disk


def compressed(text):
    """Write the `.Z` format with no repeats, for a text so short that each code has nine bits."""
    codes = sum(byte << 9 * at for at, byte in enumerate(text))
    return b"\x1f\x9d\x90" + codes.to_bytes((9 * len(text) + 7) // 8, "little")


DIGIT = b'.INCLUDE dene.doc\n.SEGMENT DIGIT 0 ? "8"\n.COMMENT 8 12 224\n.PEN_DOWN\n 1 2\n.PEN_UP\n'
USPS = bz2.compress(b"10 1:1 2:-1 17:0.5\n1 256:1\n")
DRAWINGS = "".join(
    json.dumps({"word": "paper clip", "drawing": [[[x], [0], [0]]]}) + "\n" for x in range(5)
)
CROHME_FOLDER = "TC11_CROHME23/INKML/train/CROHME2019"
FILES = {
    "CROHME23.zip": zipped(
        {
            f"{CROHME_FOLDER}/formulaire039-equation001.inkml": labelled("train"),
            f"{CROHME_FOLDER}/formulaire040-equation013.inkml": labelled("2012"),
            f"{CROHME_FOLDER}/KME2G3_1_sub_63.inkml": labelled("2012"),
            f"{CROHME_FOLDER}/001-equation000.inkml": labelled("2012"),
            f"{CROHME_FOLDER}/103_em_0.inkml": labelled("2013"),
            f"{CROHME_FOLDER}/18_em_0.inkml": labelled("2014"),
            "TC11_CROHME23/INKML/train/Artificial_data/2009212-1-1.inkml": labelled("artificial"),
        }
    ),
    "pendigits.zip": zipped({"pendigits-orig.tra.Z": compressed(DIGIT)}),
    "usps.bz2": USPS,
    "paper clip.ndjson": DRAWINGS.encode(),
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.n_requests += 1
        fault, body = self.server.fault, FILES.get(unquote(self.path[1:]))
        if not self.headers["User-Agent"].startswith("skstroke/"):
            self.send_error(403)
            return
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
                checksum = f"md5:{hashlib.md5(FILES.get(remote.name, b'')).hexdigest()}"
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


@pytest.mark.parametrize("subset", ["train", "2013", "2014"])
def test_names_pick_each_subset_from_the_mixed_folder(data_dir, tmp_path, monkeypatch, subset):
    members = {}
    for path in data_dir.glob("crohme-*.zip"):
        with ZipFile(path) as archive:
            for name in archive.namelist():
                members[f"{CROHME_FOLDER}/{Path(name).name}"] = labelled(path.stem.split("-")[1])
    write(tmp_path, {"skstroke/CROHME23.zip": zipped(members)})
    monkeypatch.setattr(_fetchers, "CROHME", _fetchers.CROHME._replace(checksum=None))
    with pytest.warns(UserWarning, match="Results will not compare"):
        target = fetch_crohme(subset).target
    assert target.tolist() == [subset] * {"train": 8_836, "2013": 671, "2014": 986}[subset]


def test_pendigits():
    digits = fetch_pendigits()
    assert contents(digits) == [("8", [[[1, -2]]])]
    assert digits.meta["writer"].tolist() == ["train-12"]
    with pytest.raises(ValueError, match=r"pendigits-orig\.tes\.Z: no such file"):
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


@pytest.mark.parametrize(("fetch", "name"), FETCHERS)
def test_a_full_disk_leaves_nothing(tmp_path, fetch, name):
    with full_disk(20), pytest.raises(OSError, match=r"The download failed.*too large"):
        fetch()
    assert not any(found.is_file() for found in tmp_path.rglob("*"))


def test_a_full_disk_leaves_no_part_of_a_users_drawings(tmp_path):
    write(tmp_path, {"skstroke/quickdraw/paper clip.ndjson": DRAWINGS})
    with full_disk(20), pytest.raises(OSError, match="too large"):
        fetch_clips()
    assert [path.name for path in tmp_path.glob("*/*/*")] == ["paper clip.ndjson"]
