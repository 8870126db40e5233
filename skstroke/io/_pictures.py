"""PNG, JPEG and TIFF crops, as ink from 0 to 1 on a ground of 0."""

from io import BytesIO

import numpy as np
from PIL import Image, ImageOps, ImageSequence, UnidentifiedImageError

MAX_PIXELS = 64_000_000  # In a file.

_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM")


def read_picture(data: bytes, ink: str) -> list[np.ndarray]:
    """Return the image, or each page of a TIFF."""
    planes, n_pixels = [], 0
    try:
        with Image.open(BytesIO(data), formats=_FORMATS) as image:
            for page in ImageSequence.Iterator(image) if image.format == "TIFF" else [image]:
                if (n_pixels := n_pixels + page.width * page.height) > MAX_PIXELS:
                    raise ValueError(f"it has more than the limit of {MAX_PIXELS:,} pixels")
                ImageOps.exif_transpose(page, in_place=True)
                planes.append(_grey_and_alpha(page))
    except UnidentifiedImageError:
        raise ValueError("it is not an image, or its header is damaged") from None
    except Exception as error:  # Pillow's decoders raise errors of many types.
        raise ValueError(f"the image cannot be read: {error}") from None
    return [_ink(grey, alpha, ink) for grey, alpha in planes]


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


def _ink(grey: np.ndarray, alpha: np.ndarray | None, ink: str) -> np.ndarray:
    if alpha is not None and alpha.min() < alpha.max():
        opaque = grey[alpha > alpha.max() / 2]
        # On a clear ground all that is opaque is ink, whatever its colour, unless it is
        # itself paper with writing on it.
        if np.ptp(opaque) <= (0.05 if opaque.size > grey.size / 2 else 0.4):
            return alpha
        grey = alpha * grey + (1 - alpha) * _median(opaque)
    if grey.min() == grey.max():
        return np.zeros_like(grey)
    light = grey > (grey.min() + grey.max()) / 2
    if ink == "dark" or (ink == "auto" and _is_paper(light)):
        grey, light = 1 - grey, ~light
    # Grey paper becomes 0, or padding would put a frame around it.
    paper = _median(grey[~light])
    return np.maximum((grey - paper) / max(1 - paper, 1e-6), 0)


def _median(values: np.ndarray) -> np.float32:
    return np.partition(values, values.size // 2)[values.size // 2]


def _is_paper(mask: np.ndarray) -> bool:
    """Tell whether these pixels are the ground, which fills the edges and above all the corners."""
    edges = np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]])
    corners = mask[[0, 0, -1, -1], [0, -1, 0, -1]]
    return edges.mean() + corners.mean() >= 1
