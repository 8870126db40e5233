"""PNG, JPEG and TIFF crops, as shades of grey."""

import re
from collections.abc import Iterator
from io import BytesIO
from typing import Any

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from skstroke.io._images._shade import Crop, judged, median

MAX_PIXELS = 64_000_000  # In a file.

_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM")
_OUT_OF_MEMORY = r"out of memory|^(decoder error )?-9$"  # As an OSError, by name or by its code.
_NEW_SUBFILE_TYPE, _SUBFILE_TYPE, _PHOTOMETRIC = 254, 255, 262  # Tags of TIFF 6.0.


def read_picture(data: bytes) -> list[Crop]:
    """Return the image, or each page of a TIFF."""
    planes, n_pixels = [], 0
    try:
        with Image.open(BytesIO(data), formats=_FORMATS) as image:
            for page in _pages(image, data) if image.format == "TIFF" else [image]:
                if (n_pixels := n_pixels + page.width * page.height) > MAX_PIXELS:
                    raise ValueError(f"it has more than the limit of {MAX_PIXELS:,} pixels")
                if image.format == "TIFF" and _tiled_pixels(page) < page.width * page.height:
                    raise ValueError("it holds fewer pixels than its header declares")
                ImageOps.exif_transpose(page, in_place=True)
                planes.append(_grey_and_alpha(page))
    except UnidentifiedImageError:
        raise ValueError("it is not an image, or its header is damaged") from None
    except MemoryError:
        raise
    except Exception as error:  # Pillow's decoders raise errors of many types.
        if re.search(_OUT_OF_MEMORY, str(error)):
            raise MemoryError(str(error)) from None
        raise ValueError(f"the image cannot be read: {error}") from None
    if not planes:
        raise ValueError("it holds only a thumbnail or a mask")
    return [_crop(grey, alpha) for grey, alpha in planes]


def _pages(tiff: Image.Image, data: bytes) -> Iterator[Image.Image]:
    """Yield the pages of a TIFF, without the thumbnails and masks that go with them."""
    # The tags are read apart from the image, since Pillow cannot seek to a mask.
    tags: Any = ImageFileDirectory_v2(data[: 16 if 43 in data[2:4] else 8])  # BigTIFF is 43.
    stream, seen = BytesIO(data), set[int]()
    while tags.next and tags.next not in seen:
        seen.add(tags.next)
        stream.seek(tags.next)
        tags.load(stream)
        if _is_page(tags):
            tiff.seek(len(seen) - 1)
            yield tiff


def _is_page(tags: Any) -> bool:
    is_reduced = tags.get(_NEW_SUBFILE_TYPE, 0) & 1 or tags.get(_SUBFILE_TYPE) == 2
    is_mask = tags.get(_NEW_SUBFILE_TYPE, 0) & 4 or tags.get(_PHOTOMETRIC) == 4
    return not (is_reduced or is_mask)


def _tiled_pixels(page: Any) -> int:
    """Count the pixels that a TIFF page has data for. Pillow would make the others black."""
    return sum((right - left) * (bottom - top) for _, (left, top, right, bottom), *_ in page.tile)


def _grey_and_alpha(image: Image.Image) -> tuple[np.ndarray, np.ndarray | None]:
    if image.mode[0] in "IF":  # More than 8 bits, which `convert` would clip.
        grey = np.asarray(image, dtype=np.float32)
        if not np.isfinite(grey).all():
            raise ValueError("some pixels are not finite")
        grey = grey - min(grey.min(), 0)
        white = next((top for top in (1, 255, 4095, 65535) if grey.max() <= top), grey.max())
        return grey / white, None
    if not image.has_transparency_data:
        return np.asarray(image.convert("L"), dtype=np.float32) / 255, None
    both = np.asarray(image.convert("RGBA").convert("LA"), dtype=np.float32) / 255
    return both[..., 0], both[..., 1]


def _crop(grey: np.ndarray, alpha: np.ndarray | None) -> Crop:
    if alpha is not None and alpha.min() < alpha.max():
        opaque = grey[alpha > alpha.max() / 2]
        # On a clear ground all that is opaque is ink, whatever its colour, unless it is
        # itself paper with writing on it.
        if np.ptp(opaque) <= (0.05 if opaque.size > grey.size / 2 else 0.4):
            return Crop(alpha, None)
        grey = alpha * grey + (1 - alpha) * median(opaque)
    return judged(grey)
