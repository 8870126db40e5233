import pytest

from tests.io.helpers import contents

POINT = '<Point X="1" Y="2.5" T="9"/>'


@pytest.mark.parametrize(
    ("attributes", "label"),
    [
        ('Name="arrow01"', "arrow"),
        ('Name="D~10"', "D"),
        ('Name="701" Number="1"', "7"),
        ('Name="7~01"', "7"),
        ('Name="7"', "7"),
        ("", None),
    ],
)
def test_the_label_is_the_name_without_its_counter(read, attributes, label):
    gesture = read("a.xml", f"<Gesture {attributes}>{POINT}</Gesture>")
    assert contents(gesture) == [(label, [[[1, 2.5]]])]


def test_strokes_and_writer(read):
    gesture = read("a.xml", f'<Gesture Subject="07">{f"<Stroke>{POINT}</Stroke>" * 2}</Gesture>')
    assert contents(gesture) == [(None, [[[1, 2.5]]] * 2)]
    assert gesture.meta["writer"].tolist() == ["07"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [('<Point X="1"/>', "not two numbers"), (f"<Stroke/>{POINT}", "outside its strokes")],
)
def test_errors(read, body, cause):
    with pytest.raises(ValueError, match=f"gesture 1 .*{cause}"):
        read("a.xml", f"<Gesture>{body}</Gesture>")
