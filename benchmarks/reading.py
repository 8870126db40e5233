"""How fast the readers are, and that their time and memory grow in step with their input."""

import gzip
import json
import struct
import tempfile
import warnings
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from PIL import Image

from benchmarks.harness import data_path, peak_bytes, print_table, race, run_sections
from skstroke import Ink
from skstroke.datasets import make_symbols
from skstroke.io import read_images, read_ink, write_inkml

INKML = "{http://www.w3.org/2003/InkML}"
USUAL_SIZE = 2_000


def plain_loop(path: Path) -> list[tuple[str | None, list[np.ndarray]]]:
    """Read CROHME as one would without a library, checking nothing."""
    symbols = []
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            try:
                root = ElementTree.fromstring(archive.read(name))
            except ElementTree.ParseError:
                continue
            traces = {}
            for trace in root.iter(f"{INKML}trace"):
                rows = (point.split() for point in (trace.text or "").split(","))
                traces[trace.get("id")] = np.array([(float(r[0]), float(r[1])) for r in rows])
            for group in root.iterfind(f"{INKML}traceGroup/{INKML}traceGroup"):
                views = group.iterfind(f"{INKML}traceView")
                strokes = [traces[view.get("traceDataRef")] for view in views]
                symbols.append((group.findtext(f"{INKML}annotation"), strokes))
    return symbols


def crohme() -> None:
    path = data_path("crohme-train.zip")
    read_ink(data_path("crohme-2014-test.zip"))
    timings = race(
        {
            "xml.etree and float()": lambda: len(plain_loop(path)),
            "read_ink": lambda: len(read_ink(path).data),
        },
        budget=10,
    )
    plain = timings["xml.etree and float()"].seconds
    rows = [
        {"Reader": name, "Symbols": count, "Seconds": seconds, "Speed-up": plain / seconds}
        for name, (seconds, count) in timings.items()
    ]
    print_table("Reading the CROHME training archive, on one thread", rows)


def write_unipen(path: Path, ink: Ink) -> None:
    lines = [".VERSION 1.0"]
    for strokes in ink:
        lines.append('.SEGMENT CHARACTER ? ? "a"')
        for stroke in strokes:
            lines += [".PEN_DOWN", *(f"{x} {y}" for x, y in stroke.tolist()), ".PEN_UP"]
    path.write_text("\n".join(lines))


def write_gestures(path: Path, ink: Ink) -> None:
    path.mkdir()
    for number, strokes in enumerate(ink):
        rows = ("".join(f'<Point X="{x}" Y="{y}"/>' for x, y in s.tolist()) for s in strokes)
        body = "".join(f"<Stroke>{row}</Stroke>" for row in rows)
        (path / f"{number}.xml").write_text(f'<Gesture Name="a01">{body}</Gesture>')


def write_quickdraw(path: Path, ink: Ink) -> None:
    drawings = ({"word": "a", "drawing": [s.T.tolist() for s in strokes]} for strokes in ink)
    path.write_text("\n".join(map(json.dumps, drawings)))


def write_quickdraw_binary(path: Path, ink: Ink) -> None:
    with path.open("wb") as file:
        for strokes in ink:
            file.write(struct.pack("<Q2sbIH", 0, b"ZZ", 1, 0, len(strokes)))
            for stroke in strokes:
                axes = stroke.T.clip(0, 255).astype(np.uint8)
                file.write(struct.pack("<H", len(stroke)) + axes.tobytes())


def spaced(stroke: np.ndarray) -> str:
    return " ".join(map(str, stroke.ravel().tolist()))


def write_xournal(path: Path, ink: Ink) -> None:
    layers = ("".join(f"<stroke>{spaced(s)}</stroke>" for s in strokes) for strokes in ink)
    pages = "".join(f"<page><layer>{layer}</layer></page>" for layer in layers)
    path.write_bytes(gzip.compress(f"<xournal>{pages}</xournal>".encode(), 1))


def write_svg(path: Path, ink: Ink) -> None:
    path.mkdir()
    for number, strokes in enumerate(ink):
        body = "".join(f'<path d="M{spaced(stroke)}"/>' for stroke in strokes)
        (path / f"{number}.svg").write_text(f'<svg stroke="black" fill="none">{body}</svg>')


def write_canvas(path: Path, ink: Ink) -> None:
    drawings = ([[{"x": x, "y": y} for x, y in s.tolist()] for s in strokes] for strokes in ink)
    path.write_text("\n".join(map(json.dumps, drawings)))


def write_table(path: Path, ink: Ink) -> None:
    ink.to_frame(["a"] * len(ink)).to_csv(path, index=False)


def write_idx(path: Path, images: np.ndarray) -> None:
    path.write_bytes(np.array([0x803, *images.shape], ">u4").tobytes() + images.tobytes())


def write_optdigits(path: Path, images: np.ndarray) -> None:
    rows = np.pad(images // 255 + ord("0"), [(0, 0), (0, 0), (0, 1)], constant_values=ord("\n"))
    path.write_bytes(b"".join(bitmap.tobytes() + b" 7\n" for bitmap in rows))


def write_crops(path: Path, images: np.ndarray) -> None:
    path.mkdir()
    for number, image in enumerate(images):
        Image.fromarray(image).save(path / f"{number}.png")


def growth(name: str, file: str, write: Callable, read: Callable, samples: Any) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        reads = {}
        for size in 1, USUAL_SIZE, 10 * USUAL_SIZE:
            path = Path(folder, f"{size}-{file}")
            write(path, samples[np.arange(size) % len(samples)])
            reads[str(size)] = partial(read, path)
        one, usual, large = reads.values()
        single = race({"one": one}, rounds=50)["one"].seconds
        short, long = race({"usual": usual, "large": large}, budget=2).values()
        assert len(long.result.data) == 10 * USUAL_SIZE
        small_peak, large_peak = peak_bytes(usual), peak_bytes(large)
    return {
        "Format": name,
        "One sample (ms)": 1e3 * single,
        "Seconds": short.seconds,
        "Peak (MB)": small_peak / 1e6,
        "Time at 10×": f"{long.seconds / short.seconds:.1f}×",
        "Memory at 10×": f"{large_peak / small_peak:.1f}×",
    }


def scaling() -> None:
    points, *offsets = make_symbols(random_state=0).data.arrays
    ink = Ink.from_arrays(points.round(2), *offsets)
    images = np.random.default_rng(0).integers(2, size=(100, 32, 32), dtype=np.uint8) * 255
    formats = [
        ("InkML", "ink.inkml", write_inkml, read_ink, ink),
        ("UNIPEN", "ink.unipen", write_unipen, read_ink, ink),
        ("Gesture XML, a file each", "gestures", write_gestures, read_ink, ink),
        ("QuickDraw", "ink.ndjson", write_quickdraw, read_ink, ink),
        ("QuickDraw, binary", "ink.bin", write_quickdraw_binary, read_ink, ink),
        ("Xournal", "ink.xopp", write_xournal, read_ink, ink),
        ("SVG, a file each", "drawings", write_svg, read_ink, ink),
        ("Canvas JSON", "ink.jsonl", write_canvas, read_ink, ink),
        ("CSV", "ink.csv", write_table, read_ink, ink),
        ("IDX", "images-idx3-ubyte", write_idx, read_images, images),
        ("optdigits", "bitmaps", write_optdigits, read_images, images),
        ("NumPy", "images.npy", np.save, read_images, images),
        ("PNG, a file each", "crops", write_crops, read_images, images),
    ]
    title = f"Reading {USUAL_SIZE:,} synthetic samples, and ten times as many"
    print_table(title, [growth(*case) for case in formats])


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Skipped ")  # Two CROHME files are broken.
    run_sections(__doc__, crohme, scaling)
