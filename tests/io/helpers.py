import io
import tarfile
import zipfile
from pathlib import Path

INPUTS = Path(__file__).with_name("inputs")


def inkml(body):
    return f'<ink xmlns="http://www.w3.org/2003/InkML">{body}</ink>'


def labelled(label):
    return inkml(f'<annotation type="truth">{label}</annotation><trace>1 2, 3 4</trace>')


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(as_bytes(content))
    return folder


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def tarred(files, compression=""):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(as_bytes(content))
            archive.addfile(entry, io.BytesIO(as_bytes(content)))
    return buffer.getvalue()


def strokes(symbols):
    return [[stroke.tolist() for stroke in symbol] for symbol in symbols.data]


def contents(symbols):
    return list(zip(symbols.target, strokes(symbols), strict=True))
