"""Cases for readers, writers, data sets and model files. Nothing is downloaded."""

import bz2
import json
import zipfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from io import BytesIO
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
import skops.io
from sklearn.datasets import dump_svmlight_file, load_svmlight_file
from sklearn.utils import Bunch
from uncompresspy import LZWFile

from benchmarks.harness import data_path
from benchmarks.reading import plain_loop, write_idx
from benchmarks.survey import peers
from benchmarks.survey.estimators import IMAGE_SIZES
from benchmarks.survey.ladder import SIZES, Call, Case
from benchmarks.survey.samples import images, ink, table
from skstroke import datasets, io, load, save
from skstroke.datasets import _fetchers
from skstroke.svm import KernelSVC


@cache
def quickdraw_file(folder: Path, size: int) -> Path:
    """Write symbols as QuickDraw does, with whole coordinates."""
    path = folder / f"{size}.ndjson"
    with path.open("w") as file:
        for symbol, label in zip(*ink(size), strict=True):
            drawing = [stroke.T.round().astype(int).tolist() for stroke in symbol]
            print(json.dumps({"word": label, "drawing": drawing}), file=file)
    return path


def io_cases(folder: Path) -> Iterator[Case]:
    def read_ink(size: int) -> tuple[Call, Call]:
        path = quickdraw_file(folder, size)
        return partial(io.read_ink, path), partial(peers.read_ndjson, path)

    def holds_images(size: int) -> tuple[Call, Call]:
        path = quickdraw_file(folder, size)
        return partial(io.holds_images, path), path.read_bytes

    def read_images(size: int) -> tuple[Call, Call]:
        write_idx(path := folder / "images-idx3-ubyte", (255 * images(size)[0]).astype(np.uint8))
        plain = partial(np.fromfile, path, np.uint8, offset=16)
        return partial(io.read_images, path), lambda: plain() / np.float32(255)

    def write_inkml(size: int) -> tuple[Call, Call]:
        arguments = folder / "written.inkml", *ink(size)
        return partial(io.write_inkml, *arguments), partial(peers.write_xml, *arguments)

    @cache
    def model(size: int) -> KernelSVC:
        return KernelSVC().fit(*table(size))

    def write_model(size: int) -> tuple[Call, Call]:
        dump = partial(skops.io.dump, compression=zipfile.ZIP_DEFLATED)
        return partial(save, model(size), folder / "ours"), partial(
            dump, model(size), folder / "plain"
        )

    def read_model(size: int) -> tuple[Call, Call]:
        save(model(size), path := folder / "ours")
        trusted = skops.io.get_untrusted_types(file=path)
        return partial(load, path), partial(skops.io.load, path, trusted=trusted)

    yield Case("read_ink", "", "json and NumPy", read_ink)
    yield Case("holds_images", "", "reading the bytes", holds_images, SIZES[:5])
    yield Case("read_images", "", "np.fromfile", read_images, IMAGE_SIZES)
    yield Case("write_inkml", "", "xml.etree", write_inkml)
    yield Case("save", "", "skops", write_model, (30, *SIZES[1:5]))
    yield Case("load", "", "skops", read_model, (30, *SIZES[1:5]))


def _uncompressed_z(text: bytes) -> bytes:
    """Write the `.Z` format with a code for each byte, never wider than nine bits."""
    codes = np.unpackbits(
        np.frombuffer(text, np.uint8)[:, None], axis=1, count=9, bitorder="little"
    )
    # Before the table outgrows nine bits, the code 256 clears it. Each run fills whole bytes.
    clear = np.eye(1, 9, 8, dtype=np.uint8)
    runs = np.insert(codes, range(247, len(codes), 247), clear, axis=0)
    return b"\x1f\x9d\x90" + np.packbits(runs, bitorder="little").tobytes()


def dataset_cases(folder: Path) -> Iterator[Case]:
    home = folder / "skstroke"

    def cached(fetch: Callable[..., Any], *arguments: Any, **options: Any) -> Call:
        (home / "quickdraw").mkdir(parents=True, exist_ok=True)
        return partial(fetch, *arguments, data_home=folder, download_if_missing=False, **options)

    def unchecked(remote: str, call: Call) -> Call:
        stand_in = getattr(_fetchers, remote)._replace(checksum=None)
        return mock.patch.object(_fetchers, remote, stand_in)(lambda: call())

    def crohme(size: int) -> tuple[Call, Call]:
        call, path = cached(datasets.fetch_crohme), home / "CROHME23.zip"
        with (
            zipfile.ZipFile(data_path("crohme-train.zip")) as source,
            zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive,
        ):
            for number, name in enumerate(source.namelist()[: 1 + size // 10]):  # Ten a file.
                member = f"{_fetchers._CROHME_FOLDER}/MfrDB{number}.inkml"
                archive.writestr(member, source.read(name))
        return unchecked("CROHME", call), partial(plain_loop, path)

    def pendigits(size: int) -> tuple[Call, Call]:
        call, name = cached(datasets.fetch_pendigits), "pendigits-orig.tra"
        parts = data_path(f"pendigits/{name}").read_bytes().split(b".SEGMENT")
        packed = _uncompressed_z(b".SEGMENT".join(parts[: size + 1]))
        with zipfile.ZipFile(home / "pendigits.zip", "w") as archive:
            archive.writestr(f"{name}.Z", packed)
        return unchecked("PENDIGITS", call), lambda: peers.read_unipen(
            LZWFile(BytesIO(packed)).read().decode()
        )

    def quickdraw(size: int) -> tuple[Call, Call]:
        call = cached(datasets.fetch_quickdraw, "all", n_per_class=size)
        path = home / f"quickdraw/all.first-{size}.ndjson"
        path.write_bytes(quickdraw_file(folder, size).read_bytes())
        return call, partial(peers.read_ndjson, path)

    def usps(size: int) -> tuple[Call, Call]:
        call, (X, y) = cached(datasets.fetch_usps), images(size)
        with bz2.open(path := home / "usps.bz2", "wb") as file:
            rows = peers.flat(X[:, 6:-6, 6:-6]).round(2)
            dump_svmlight_file(rows, y.astype(int) + 1, file, zero_based=False)
        return unchecked("USPS_TRAIN", call), lambda: load_svmlight_file(path)[0].toarray()

    def merge(size: int) -> tuple[Call, Call]:
        X, y = ink(size)
        meta = pd.DataFrame({"source": y})
        symbols = Bunch(data=X, target=y.astype(object), meta=meta)
        return partial(datasets.merge_lookalikes, symbols), partial(peers.relabel, list(X), y, meta)

    def make(size: int) -> tuple[Call, Call]:
        X, _ = ink(size)
        return partial(datasets.make_symbols, size), lambda: list(map(peers.distort, X))

    yield Case("fetch_crohme", "", "xml.etree", crohme, (*SIZES[:6], 85_782))
    yield Case("fetch_pendigits", "", "uncompresspy and NumPy", pendigits, (*SIZES[:4], 7_494))
    yield Case("fetch_quickdraw", "", "json and NumPy", quickdraw)
    yield Case("fetch_usps", "", "load_svmlight_file", usps, (*SIZES[:4], 7_291))
    yield Case("merge_lookalikes", "", "pandas", merge)
    yield Case("make_symbols", "", "distorting real ink", make)
