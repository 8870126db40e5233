"""Whether a set of images has dark ink on light paper, or the reverse."""

from typing import Any

from skstroke._utils.jit import frozen
from skstroke._utils.polarity import looks_inverted
from skstroke._utils.validation import check_option

_MAX_VOTERS = 200


def ink_is_low(stacks: Any, invert: str | bool) -> bool:
    """Return `invert`, or for "auto" the vote of the images, each in a stack of one."""
    check_option("invert", invert, ("auto", True, False))
    if invert != "auto":
        return bool(invert)
    lead = 0
    for stack in stacks[:: 1 + len(stacks) // _MAX_VOTERS]:
        image = frozen(stack[0])
        middle = image.min() / 2 + image.max() / 2
        lead += looks_inverted(image, middle, 1.0) - looks_inverted(image, middle, -1.0)
    return lead > 0
