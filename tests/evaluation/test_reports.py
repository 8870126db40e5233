from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.dummy import DummyClassifier

from skstroke import DigitClassifier, Ink
from skstroke.datasets import make_symbols
from skstroke.evaluation import evaluate

LABELS = ["<b>&amp;", "$\\sqrt$", "two\nlines\x1b[0m"]
INK = make_symbols(30, random_state=0).data


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.texts = [], [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture(scope="module")
def study():
    models = {
        "<i>one": DummyClassifier(),
        "two": DummyClassifier(strategy="uniform", random_state=0),
    }
    return evaluate(models, INK, LABELS * 10, cv=2, verbose=False)


@pytest.mark.parametrize(
    ("X", "tag"),
    [
        (INK, "polyline"),
        (list(INK), "polyline"),
        (np.ones((30, 5, 9)), "img"),
        (np.eye(30, 36), "img"),
    ],
)
def test_the_page_stands_alone_and_keeps_text_as_text(study, X, tag):
    page = Page(study.to_html(X, title="<u>title"))
    assert tag in page.tags
    assert not {"b", "i", "u", "script"} & set(page.tags)
    labels = *LABELS[:2], "two\\nlines\\x1b[0m"
    assert {*labels, "<i>one", "<u>title", f"Split: {study.split}."} <= set(page.texts)
    assert all(link.startswith("data:") for link in page.links)


def test_no_control_character_reaches_a_page_or_a_terminal():
    name, labels = "a\0\x9b", ["b\x01", "c\uffff\u202e", "نامه\u200cها"]
    study = evaluate({name: DummyClassifier()}, INK, labels * 10, cv=2, verbose=False)
    study.notes.append("\udc80")
    for text in study.to_html(INK, title=name), study._repr_html_(), str(study):
        assert not set(text) & set("\0\x9b\udc80\x01\uffff\u202e")
        assert "a\\x00\\x9b" in text
        assert labels[2] in text  # A non-joiner is part of the spelling.


@pytest.mark.parametrize("kind", [int, str])
def test_a_study_counts_blank_crops_as_mistakes(kind):
    digits = load_digits(n_class=3)
    images, labels = digits.images[:45], digits.target[:45]
    labels = labels.astype(kind)
    tested = np.concatenate([images[:6], np.zeros((3, 8, 8))])
    model = DigitClassifier()
    study = evaluate(model, images, labels, test=(tested, labels[:9]), verbose=False)
    assert sorted(study.confusions["samples"].sum()) == [6, 7, 8]
    assert set(study.confusions["predicted"]) == {-1 if kind is int else "<rejected>"}
    assert Page(study.to_html(tested)).tags.count("img") == 3


def test_examples_must_be_the_tested_samples(study):
    with pytest.raises(ValueError, match="too few"):
        study.to_html(INK[:5])


def test_jupyter_gets_the_tables_without_the_pages_style(study):
    assert {"table", "style"} & set(Page(study._repr_html_()).tags) == {"table"}


def test_the_text_report_spells_out_control_characters(study):
    assert "two\\nlines\\x1b[0m" in str(study)
    assert "$\\sqrt$" in str(study)


def test_ink_draws_itself_upright_whatever_its_place_and_size():
    tee = np.array([[(0, 0), (4, 0)], [(2, 0), (2, 2)]])
    svg = ElementTree.fromstring(Ink([1e-3 * tee + 1e4, [[(7, 7)]]])._repr_svg_())
    lines = [line.get("points") for line in svg.iterfind("{*}polyline")]
    assert lines == ["8,18 48,18", "28,18 28,38", "84,28"]
    assert len(svg.findall("{*}circle")) == 3


@pytest.mark.parametrize(("n_symbols", "n_drawn"), [(0, 0), (1000, 36)])
def test_ink_draws_only_its_first_symbols_and_gives_its_size(n_symbols, n_drawn):
    ink = Ink([[[(0, 0), (1, 1)]]] * n_symbols)
    svg = ElementTree.fromstring(ink._repr_svg_())
    assert len(svg.findall("{*}polyline")) == n_drawn
    assert svg.find("{*}text").text == repr(ink)
