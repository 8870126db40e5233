"""The whiteboard XML of IAM-OnDB: a line of text, or a whole form."""

from collections.abc import Iterator
from html import unescape
from xml.etree.ElementTree import Element

from skstroke.io._ink._symbols import Symbol
from skstroke.io._ink._xml import read_point_elements


def read_whiteboard(root: Element) -> Iterator[Symbol]:
    for sensor in root.iterfind("WhiteboardDescription/SensorLocation"):
        if (corner := sensor.get("corner", "top_left")) != "top_left":
            raise ValueError(f"its sensor is at {corner!r}: only the axes of 'top_left' are known")
    strokes = [
        read_point_elements(stroke, "x", "y", f"stroke {number}")
        for number, stroke in enumerate(root.iterfind("StrokeSet/Stroke"), 1)
    ]
    # The transcriptions are escaped twice, as in "&amp;quot;".
    lines = [unescape(line.get("text", "")) for line in root.iterfind("Transcription/TextLine")]
    writer = next((form.get("writerID") for form in root.iterfind("General/Form")), None)
    yield Symbol("the ink", strokes, "\n".join(lines).strip() or None, writer or None)
