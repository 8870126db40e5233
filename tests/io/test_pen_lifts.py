"""The letter T, with the pen's lift recorded in each of the ways that programs have."""

import json

import numpy as np
import pandas as pd
import pytest

from skstroke import Ink
from skstroke.io import read_ink
from tests.io.helpers import strokes

T = [[[0, 0], [8, 0]], [[4, 0], [4, 9]]]
HOVERING = pd.DataFrame({"x": [0, 8, 6, 4, 4], "y": [0, 0, -1, 0, 9]})  # The third is in the air.
TOUCHING = HOVERING.drop(2)
EVENTS = ["down", "up", "move", "down", "up"]
LIFTS = [
    *({name: [1, 1, 0, 1, 1]} for name in ["down", "Pen Down", "contact", "isDrawing"]),
    {"is_pressed": [True, True, False, True, True]},
    {"contact": ["Yes", "yes", "no", "TRUE", "1.0"]},
    {"down": ["T", "on", "F", "t", "ON"]},
    *({name: [310, 420, 0, 200, 350]} for name in ["pressure_level", "Raw Pressure", "prs"]),
    {"action": [f"MotionEvent.ACTION_{word.upper()}" for word in EVENTS]},
    {"event": ["start", "draw", "start", "draw"]},
    {"buttons": [1, 3, 2, 1, 1]},
    {"pen_up": [0, 0, 1, 0, 0]},
    {"hover": [False, False, True, False, False]},
    {"pressure": [0.5, 0.6, 0, 0.4, 0.5]},
    {"Pressure": ["0,5", "0,6", "0,0", "0,4", "0,5"]},
    {"state": ["down", "down", "up", "down", "down"]},
    {"event": EVENTS},
    {"type": [f"mouse{word}" for word in EVENTS], "button": [0, 0, -1, 0, 0]},
    {"Ereignis": [f"ACTION_{word.upper()}" for word in EVENTS], "kind": "pen"},
    {"phase": ["began", "ended", "hover", "began", "ended"]},
    {"type": EVENTS, "buttons": [1, 0, 0, 1, 0], "pressure": [0.5, 0, 0, 0.5, 0]},
    {"pen_down": [1, 1, 0, 1, 1], "pressure": [0, 9, 0, 0, 9]},
    {"type": ["down", "move", "move", "down", "move"], "buttons": [1, 1, 0, 1, 1]},
    {"new_stroke": [1, 0, 1, 0]},
    {"end_of_stroke": [0, 1, 0, 1]},
    {"event": ["touchstart", "touchmove", "touchstart", "touchmove"]},
]


def with_columns(columns):
    return (HOVERING if len(next(iter(columns.values()))) == 5 else TOUCHING).assign(**columns)


@pytest.mark.parametrize("columns", LIFTS, ids=str)
def test_a_lift_parts_the_strokes(read, columns):
    frame = with_columns(columns)
    twice = pd.concat([frame.assign(sample=number) for number in (1, 2)])
    points = frame.to_dict("records")
    assert strokes(read_ink(twice)) == strokes(read("a.csv", twice.to_csv(index=False))) == [T, T]
    for value in points, {"events": points}, [points]:
        assert strokes(read("a.json", json.dumps(value))) == [T]
    assert Ink([[points]]) == Ink([T])


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n0,0\n8,0\n\n4,0\n4,9",
        "sample;x;y\n\n1;0;0\n1;8;0\n;;\n \n1;4;0\n1;4;9\n\n",
        "x,y\r\r\n0,0\r\r\n8,0\r\r\n\r\r\n4,0\r\r\n4,9",
        "x,y,pressure\n0,0,0\n8,0,0\n\n4,0,0\n4,9,0",
        "x,y,pressure\n0,0,1\n8,0,1\n\n4,0,1\n4,9,1\n4,9,0",
        "x,y,down\n0,0,1\n\n8,0,1\n,,0\n4,0,1\n4,9,1",
        "x,y,stroke,pressure\n0,0,1,5\n\n8,0,1,5\n7,7,1,0\n6,6,,0\n4,0,2,5\n4,9,2,5",
        "x,y,e\n1,1,over\n0,0,down\n8,0,move\n0,0,cancel\n4,0,down\n4,9,up\n4,9,click\n5,5,move",
        "x,y,e\n0,0,touchstart\n8,0,touchmove\n,,touchend\n4,0,touchstart\n4,9,touchmove",
    ],
)
def test_lifts_in_text(read, text):
    assert strokes(read("a.csv", text)) == [T]


def test_blank_rows_part_the_symbols_whose_pressure_does_not(read):
    pen = "1,0,0,5\n\n1,8,0,5\n1,7,7,0\n1,4,0,5\n1,4,9,5\n"
    mouse = "2,0,0,0\n2,8,0,0\n\n2,4,0,0\n2,4,9,0\n"
    assert strokes(read("a.csv", f"sample,x,y,pressure\n{pen}\n{mouse}")) == [T, T]


@pytest.mark.parametrize("header_end", ["\r\n", "\r\r\n"])
def test_doubled_line_ends_may_start_anywhere(read, header_end):
    doubled = "".join(f"1,{x},0\r\r\n" for x in range(5)) + "\r\r\n1,0,4\r\r\n"
    symbols = read("a.csv", f"sample,x,y{header_end}{doubled}2,0,0\n2,1,0\n\n2,0,4\n")
    assert np.diff(symbols.data.stroke_offsets).tolist() == [5, 1, 2, 1]


def test_blank_rows_part_dots(read):
    assert strokes(read("a.csv", "x,y\n0,0\n\n4,0\n\n8,0")) == [[[[0, 0]], [[4, 0]], [[8, 0]]]]


def test_a_blank_row_of_a_frame_is_a_lift():
    assert strokes(read_ink(TOUCHING.reindex(range(5)))) == [T]


def test_a_symbol_without_any_pressure_was_drawn_with_a_mouse():
    pen = HOVERING.assign(sample=1, pressure=[5, 5, 0, 5, 5])
    mouse = HOVERING[:2].assign(sample=2, pressure=0)
    assert strokes(read_ink(pd.concat([pen, mouse]))) == [T, T[:1]]


def test_a_listed_stroke_keeps_its_ends_without_pressure(read):
    stroke = HOVERING.assign(pressure=[0, 0.5, 0.5, 0.5, 0]).to_dict("records")
    symbols = read("a.json", json.dumps([{"points": stroke}]))
    assert strokes(symbols) == [[HOVERING.to_numpy().tolist()]]


@pytest.mark.parametrize(
    ("columns", "cause", "role"),
    [
        ({"state": [1, 1, 0, 1, 1]}, "does not say which value means down", "down"),
        ({"drawing": [True, True, False, True, True]}, "may be a pen state", "down"),
        ({"pen": [0, 0, 1, 0, 0]}, "does not say which value means down", "hover"),
        ({"pen_status": [0, 1, 0, 1]}, "does not say which value means down", "stroke_end"),
        ({"p": [5, 6, 0, 4, 5]}, "may be a pen state", "pressure"),
        ({"Stift": [1, 1, 0, 1, 1]}, "changes within a symbol on row 2", "down"),
        ({"Ende": [0, 1, 0, 1]}, "changes within a symbol on row 1", "stroke_end"),
        ({"pen_up": [0, 1, 0, 1]}, "the last point of each stroke, or", "stroke_end"),
        ({"contact": [2, 2, 3, 3]}, "'2' on row 0", "stroke"),
        ({"pointerId": [2, 2, 3, 3]}, "changes within a symbol", "stroke"),
    ],
    ids=str,
)
def test_what_would_be_a_guess_is_named_and_can_be_settled(columns, cause, role):
    frame, (name,) = with_columns(columns), columns
    with pytest.raises(ValueError, match=f"'{name}'.*{cause}.*'{role}'"):
        read_ink(frame)
    assert strokes(read_ink(frame, columns={role: name})) == [T]


@pytest.mark.parametrize("word", ["wheel", "lineTo", ""])
def test_an_unknown_event_is_named(word):
    with pytest.raises(ValueError, match=f"'{word}' on row 2 is none of down, move and up"):
        read_ink(HOVERING.assign(type=["down", "move", word, "down", "up"]))


def test_a_stroke_without_its_down_event_is_not_lost():
    with pytest.raises(ValueError, match="up event on row 1 has no down event"):
        read_ink(HOVERING.assign(type=["move", *EVENTS[1:]]))


def test_a_numeric_state_within_a_listed_stroke_is_refused():
    points = HOVERING.assign(state=[1, 1, 0, 1, 1]).to_dict("records")
    with pytest.raises(ValueError, match="'state' changes within it"):
        Ink([[points]])


def test_rows_of_an_eraser_are_refused_and_other_tools_ignored():
    table = TOUCHING.assign(stroke=[0, 0, 1, 1])
    assert read_ink(table.assign(tool=["pen", "pen", "pencil", "pencil"])).data == Ink([T])
    with pytest.raises(ValueError, match="row 3 was made with an eraser"):
        read_ink(table.assign(tool=["pen", "pen", "eraser", "eraser"]))
