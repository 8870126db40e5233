import io

import numpy as np
import pytest
from matplotlib.figure import Figure

from skstroke.io import holds_images, read_ink
from tests.io.helpers import labelled, strokes, write, zipped

LINE, POINTS = '<path d="M0 0h8"/>', [[0, 0], [8, 0]]


def svg(body, attributes='stroke="black" fill="none"'):
    spaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    return f"<svg {spaces} {attributes}>{body}</svg>"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('<path d="m1 1 2 0m0 3v1M9 9"/>', [[[1, 1], [3, 1]], [[3, 4], [3, 5]]]),
        ('<path d="M1,1L3-1.5.5.5z"/>', [[[1, 1], [3, -1.5], [0.5, 0.5], [1, 1]]]),
        ('<path d="M1 1l0 0"/>', [[[1, 1], [1, 1]]]),
        (f'<svg x="1" y="2">{LINE}</svg>{LINE}', [[[1, 2], [9, 2]], POINTS]),
        ('<path d="M0 0h8" stroke="inherit" stroke-width="inherit"/>', [POINTS]),
        ('<line x2="8" fill="red"/>', [POINTS]),
        ('<polygon points="0,0 8,0 8,8"/>', [[[0, 0], [8, 0], [8, 8], [0, 0]]]),
        (
            f'<g transform="translate(1 2)"><g transform="scale(2 -1)">{LINE}</g></g>',
            [[[1, 2], [17, 2]]],
        ),
        (f'<defs><g id="a">{LINE}</g></defs><use href="#a" y="1"/>', [[[0, 1], [8, 1]]]),
        (f'<symbol id="a">{LINE}</symbol><use xlink:href="#a" y="1"/>', [[[0, 1], [8, 1]]]),
        (f'{LINE}<path d="M8 0v9"/>', [POINTS, [[8, 0], [8, 9]]]),
        (
            f'<g stroke-linecap="round">{LINE}<path d="M8 0v9"/>'
            f'<circle cx="4" cy="5" r="1.5" fill="black"/>{LINE}</g>',
            [[*POINTS, [8, 9]], [[4, 5]], POINTS],
        ),
    ],
)
def test_points(read, body, expected):
    assert strokes(read("a.svg", svg(body))) == [expected]


@pytest.mark.parametrize(
    "other",
    [
        '<rect width="9" height="9" fill="white"/>',
        '<path d="M0 0h9v9z" fill="red"/>',
        '<circle r="1" fill="black"/>',
        "<text>a</text>",
        "<path/>",
        *(f"<{tag}>{LINE}</{tag}>" for tag in ("defs", "marker", "mask", "clipPath", "pattern")),
        *(
            f'<g style="{style}">{LINE}</g>'
            for style in (
                "display: none",
                "visibility:hidden",
                "opacity:0",
                "stroke:none",
                "stroke:transparent",
                "stroke-opacity:0",
                "stroke-width:0",
            )
        ),
    ],
)
def test_what_is_not_ink(read, other):
    assert strokes(read("a.svg", svg(other + LINE))) == [[POINTS]]


@pytest.mark.parametrize(
    "body",
    [
        '<path d="M0 0h8" stroke="red"/>',
        '<path d="M0 0h8" stroke="url(#gradient)"/>',
        '<path d="M0 0h8" style="stroke: rgb(0%, 0%, 0%); stroke-width: 0.5mm"/>',
        '<path d="M0 0h8" stroke="currentColor"/>',
        '<path d="M0 0h8" class="a"/><style>.a { stroke: #000 }</style>',
    ],
)
def test_ways_to_stroke(read, body):
    assert strokes(read("a.svg", svg(body, ""))) == [[POINTS]]


@pytest.mark.parametrize(
    "shape", ['<circle r="10"/>', '<path d="M10 0A10 10 0 0 1-10 0a10 10 0 0 1 20 0"/>']
)
def test_arcs_are_flattened_and_then_skewed(read, shape):
    ((points,),) = read("a.svg", svg(f'<g transform="skewX(45)">{shape}</g>')).data
    x, y = (np.concatenate([points, (points[1:] + points[:-1]) / 2])).T
    assert np.hypot(x - y, y) == pytest.approx(10, rel=0.01)
    assert np.ptp(y) == pytest.approx(20)


@pytest.mark.parametrize("curve", ["Q3 6 6 0", "C2 4 4 4 6 0"])
def test_curves_are_flattened(read, curve):
    ((points,),) = read("a.svg", svg(f'<path d="M0 0{curve}"/>')).data
    x = np.linspace(0, 6, 17)
    np.testing.assert_allclose(points, np.column_stack([x, x * (6 - x) / 3]), atol=1e-12)


def test_the_view_box_is_applied(read):
    text = svg(LINE, 'stroke="red" width="20" height="20" viewBox="0 0 10 10"')
    assert strokes(read("a.svg", text)) == [[[[0, 0], [16, 0]]]]


@pytest.mark.parametrize("size", ["1em", "2rem", "auto"])
def test_a_size_that_depends_on_the_page_is_that_of_the_view_box(read, size):
    text = svg(LINE, f'stroke="red" width="{size}" height="{size}" viewBox="0 0 10 10"')
    assert strokes(read("a.svg", text)) == [[POINTS]]


def test_a_plot_is_read_only_if_it_is_named(tmp_path):
    figure, plot = Figure(), io.BytesIO()
    figure.suptitle("a title")
    figure.add_subplot(frameon=False, xticks=[], yticks=[]).plot([0, 1, 0])
    figure.savefig(plot, format="svg")
    write(tmp_path, {"ink/a.svg": svg(LINE), "ink/plot.svg": plot.getvalue()})
    assert strokes(read_ink(tmp_path / "ink")) == [[POINTS]]
    assert read_ink(tmp_path / "ink/plot.svg").data.points.shape == (3, 2)
    np.save(tmp_path / "images.npy", np.zeros((2, 8, 8)))
    (tmp_path / "ink/a.svg").unlink()
    assert holds_images(tmp_path)


@pytest.mark.parametrize(
    "ink", [{"a/1.inkml": labelled("a")}, {"a.zip": zipped({"1.inkml": labelled("a")})}]
)
def test_an_svg_among_other_ink_is_a_sample_only_if_it_is_named(tmp_path, monkeypatch, ink):
    folder = write(tmp_path / "ink", {**ink, "logo.svg": svg(LINE)})
    monkeypatch.chdir(folder)
    for source in folder, ".":
        with pytest.warns(UserWarning, match="logo.svg: it is an SVG among ink of other formats"):
            assert read_ink(source).target.tolist() == ["a"]
    assert read_ink([folder, folder / "logo.svg"]).target.tolist() == ["a", None]
    assert strokes(read_ink(folder, pattern="*.svg")) == [[POINTS]]
    drawings = write(tmp_path / "drawings", {"1.svg": svg(LINE)})
    assert read_ink([drawings, folder / next(iter(ink))]).target.tolist() == [None, "a"]


DOUBLING = "".join(
    f'<g id="g{n + 1}"><use href="#g{n}"/><use href="#g{n}"/></g>' for n in range(30)
)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('<path d="M0 0h9v9z" fill="black" stroke="none"/>', "Filled shapes"),
        ('<path d="M0 0L8"/>', "cannot be drawn"),
        ('<path d="M0 0h8 oops v9"/>', "path holds 'oops'"),
        ('<polyline points="0,0 1,NaN 2,2"/>', "polyline holds 'NaN'"),
        ('<g id="a"><use href="#a"/></g>', "loop"),
        pytest.param(DOUBLING, "limit of 1,000,000", id="doubling"),
    ],
)
def test_errors(read, body, cause):
    with pytest.raises(ValueError, match=f"a.svg: .*{cause}"):
        read("a.svg", svg(body))
