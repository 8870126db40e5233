"""PNG, JPEG and TIFF crops, as shades of grey."""

from io import BytesIO
from typing import Any

import numpy as np
from PIL import Image, ImageOps, ImageSequence, UnidentifiedImageError

from skstroke.io._images._shade import Crop, median, paper_lightness

MAX_PIXELS = 64_000_000  # In a file.

_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM")


def read_picture(data: bytes) -> list[Crop]:
    """Return the image, or each page of a TIFF."""
    planes, n_pixels = [], 0
    try:
        with Image.open(BytesIO(data), formats=_FORMATS) as image:
            for page in ImageSequence.Iterator(image) if image.format == "TIFF" else [image]:
                if (n_pixels := n_pixels + page.width * page.height) > MAX_PIXELS:
                    raise ValueError(f"it has more than the limit of {MAX_PIXELS:,} pixels")
                if image.format == "TIFF" and _tiled_pixels(page) < page.width * page.height:
                    raise ValueError("it holds fewer pixels than its header declares")
                ImageOps.exif_transpose(page, in_place=True)
                planes.append(_grey_and_alpha(page))
    except UnidentifiedImageError:
        raise ValueError("it is not an image, or its header is damaged") from None
    except Exception as error:  # Pillow's decoders raise errors of many types.
        raise ValueError(f"the image cannot be read: {error}") from None
    return [_crop(grey, alpha) for grey, alpha in planes]


def _tiled_pixels(page: Any) -> int:
    """Count the pixels that a TIFF page has data for. Pillow would make the others black."""
    return sum((right - left) * (bottom - top) for _, (left, top, right, bottom), *_ in page.tile)


def _grey_and_alpha(image: Image.Image) -> tuple[np.ndarray, np.ndarray | None]:
    if image.mode[0] in "IF":  # More than 8 bits, which `convert` would clip.
        grey = np.asarray(image, dtype=np.float32)
        if not np.isfinite(grey).all():
            raise ValueError("some pixels are not finite")
        grey = grey - min(grey.min(), 0)
        white = next((top for top in (1, 255, 65535) if grey.max() <= top), grey.max())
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
    return Crop(grey, paper_lightness(grey))
