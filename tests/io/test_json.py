import json

import pytest

from tests.io.helpers import contents

STROKE = [[1, 2], [3, 4]]
POINTS = [{"x": x, "y": y, "time": 0} for x, y in STROKE]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ([{"penColor": "black", "points": POINTS}], [(None, [STROKE])]),
        ([STROKE, []], [(None, [STROKE])]),
        (POINTS, [(None, [STROKE])]),
        ([{"X": 1, "Y": 2, "ID": n} for n in (1, 2)], [(None, [[[1, 2]]] * 2)]),
        ({"label": 0, "strokes": [POINTS]}, [("0", [STROKE])]),
        ([{"word": "a", "drawing": [[[1, 3], [2, 4]]]}] * 2, [("a", [STROKE])] * 2),
        ([[POINTS], [POINTS]], [(None, [STROKE])] * 2),
    ],
)
def test_forms(read, value, expected):
    assert contents(read("a.json", json.dumps(value, indent=2))) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[[[1, 2]]]\n{"drawing": [', "bad JSON at line 2"),
        ('[[{"x": 1}]]', "stroke 1 .*'y' is missing"),
        ('\n[[{"x": 1, "y": null}]]', "line 2 has a coordinate that is missing"),
        ('{"drawing": [[[1, 2], [3]]]}', "all of one length"),
        ('[{"points": [], "compositeOperation": "destination-out"}]', "eraser"),
        ('[{"label": "a", "points": [[1, 2]]}]', "label of its own"),
        ('[{"Name": "a", "points": [[1, 2]]}]', "label of its own"),
        pytest.param("[" * 100_000, "nested beyond the limit", id="deep"),
    ],
)
def test_errors(read, text, cause):
    with pytest.raises(ValueError, match=f"a.json: .*{cause}"):
        read("a.json", text)
