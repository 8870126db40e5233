import pytest

from tests.io.helpers import contents

FORM = """<WhiteboardCaptureSession>
<General><Form id="a01-000z" writerID="10026"/></General>
<WhiteboardDescription><SensorLocation corner="top_left"/>
<DiagonallyOppositeCoords x="65" y="13"/></WhiteboardDescription>
<Transcription><Text>a b</Text><TextLine text="a"/><TextLine text="&amp;quot;b"/></Transcription>
<StrokeSet><Stroke><Point x="1" y="2" time="7.5"/></Stroke><Stroke/></StrokeSet>
</WhiteboardCaptureSession>"""


def test_a_form_has_its_text_and_writer(read):
    form = read("strokesz.xml", FORM)
    assert contents(form) == [('a\n"b', [[[1, 2]]])]
    assert form.meta["writer"].tolist() == ["10026"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [("top_left", "bottom_left", "sensor is at 'bottom_left'"), ('y="2"', "", "stroke 1 has a")],
)
def test_errors(read, old, new, cause):
    with pytest.raises(ValueError, match=cause):
        read("a.xml", FORM.replace(old, new))
