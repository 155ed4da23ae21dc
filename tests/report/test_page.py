from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

import crowdgauge as cg
from crowdgauge.report.page import Bullets, Fact, Facts, Page, Section, TableBlock, Verbatim

MARKUP = "<img src=x onerror=alert(1)>\"'&amp;"


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)


def test_text_in_any_block_stays_text():
    frame = pd.DataFrame({MARKUP: [MARKUP]}, index=pd.Index([MARKUP], name="task"))
    blocks = [
        MARKUP,
        Bullets([MARKUP]),
        Facts([Fact(MARKUP, MARKUP)]),
        Verbatim(MARKUP),
        TableBlock(frame, MARKUP),
    ]
    page = Page(MARKUP, blocks, [Section(MARKUP, [])], MARKUP)
    parsed = Parsed(page.html)
    assert "img" not in dict(parsed.tags)
    assert parsed.texts.count(MARKUP) >= 12
    [(tag, attributes)] = Parsed(page._repr_html_()).tags
    assert (tag, attributes["srcdoc"], "sandbox" in attributes) == ("iframe", page.html, True)


def test_a_table_writes_each_kind_of_value():
    frame = pd.DataFrame({"n": [12345, 1], "x": [-0.12345, np.nan], "tie": [True, False], "p": [0.5, 0.25]})
    columns = TableBlock(
        frame.set_axis(pd.Index(["007", "7"], name="task")), formats={"p": "{:.0%}".format}
    ).columns()
    assert columns == [
        ("task", False, ["007", "7"]),
        ("n", True, ["12,345", "1"]),
        ("x", True, ["−0.123", "–"]),
        ("tie", False, ["yes", "no"]),
        ("p", True, ["50%", "25%"]),
    ]


def test_a_long_table_is_cut_and_says_so():
    html = Page("", [TableBlock(pd.DataFrame({"n": range(5000)}), most=3)], []).html
    assert html.count("<td") == 3
    assert "The first 3 of 5,000 rows" in html


def test_bad_arguments_are_named():
    with pytest.raises(cg.CrowdgaugeError, match="svg, pdf"):
        Page("", [], []).files("png")
    with pytest.raises(cg.CrowdgaugeError, match="needs a result"):
        cg.make_report(pd.DataFrame())
