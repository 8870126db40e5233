"""The text bitmaps of optdigits: a header, then rows of 0 and 1 with a label below each image."""

import re

import numpy as np

from skstroke.io._sources import File

SIGNATURE = re.compile(rb"(?:^|[\r\n])(?:[01]{32}\s+){8}")
_SIDE = 32
_ROW = re.compile(rb"[01]{%d}" % _SIDE)


def read_optdigits(file: File) -> tuple[np.ndarray, list[str | None]]:
    data = file.read().removeprefix(b"\xef\xbb\xbf")
    lines = [(n, text) for n, line in enumerate(data.splitlines(), 1) if (text := line.strip())]
    lines = lines[next((at for at, line in enumerate(lines) if _ROW.fullmatch(line[1])), 0) :]
    labels: list[str | None] = []
    if len(lines) == _SIDE:  # A single bitmap needs no label.
        labels.append(None)
    for number, text in lines[_SIDE :: _SIDE + 1]:
        if len(text) >= _SIDE or not text.isalnum():
            raise ValueError(f"line {number} should hold the label of the bitmap above it")
        labels.append(text.decode())
    last_line = lines[-1][0]
    del lines[_SIDE :: _SIDE + 1]
    for number, text in lines:
        if not _ROW.fullmatch(text):
            raise ValueError(f"line {number} is not a row of {_SIDE} zeros and ones")
    declared = re.search(rb"ntot *= *(\d{1,9})", data[:4096])
    if len(lines) != _SIDE * len(labels) or (declared and int(declared[1]) > len(labels)):
        raise ValueError(f"the file ends early, at line {last_line}")
    pixels = np.frombuffer(b"".join(text for _, text in lines), np.uint8) == ord("1")
    return pixels.reshape(-1, _SIDE, _SIDE).astype(np.float32), labels
