from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest

from crowdgauge.report.figures.checks import calibration_figure, residuals_figure, validity_figure
from crowdgauge.report.figures.estimates import estimates_figure
from crowdgauge.report.figures.style import label, render

AWKWARD = ["$\\frac{$", "$x^2$", "<script>a</script>", "_hidden", "日本語", "a&b"]


def scores(n, names=None):
    value = np.random.default_rng(0).normal(size=n)
    return pd.DataFrame({"score": value, "low": value - 0.5, "high": value + 0.5}, index=names)


def texts(svg):
    return [element.text for element in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


def test_users_text_is_drawn_as_it_is():
    figure = estimates_figure(scores(7, [*AWKWARD, "bell\x07"]), "score", "$cost$", "tasks")
    assert {*AWKWARD, "$cost$", "bell "} <= set(texts(render(figure)))
    assert render(figure, "pdf").startswith(b"%PDF")


def test_a_long_name_keeps_both_ends():
    assert label("recordings/" * 9 + "take_17.wav", 23) == "recordings/…take_17.wav"


@pytest.mark.parametrize("format", ["svg", "pdf"])
def test_equal_figures_are_equal_bytes_on_any_day(format, monkeypatch):
    files = []
    for seconds in ("0", "99999999"):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", seconds)
        files.append(render(estimates_figure(scores(5), "score", "Score", "tasks"), format))
    assert files[0] == files[1]


def test_the_users_own_settings_neither_change_a_figure_nor_are_changed():
    usual = render(estimates_figure(scores(3), "score", "Score", "tasks"))
    own = {"text.parse_math": True, "font.size": 17, "axes.facecolor": "black", "savefig.bbox": "tight"}
    with mpl.rc_context(own):
        assert render(estimates_figure(scores(3), "score", "Score", "tasks")) == usual
        assert {name: mpl.rcParams[name] for name in own} == own


def test_each_name_stands_beside_its_own_value():
    table = scores(6, list("abcdef"))
    axes = estimates_figure(table, "score", "Score", "tasks").axes[0]
    names = [tick.get_text() for tick in axes.get_yticklabels()]
    x, y = axes.lines[0].get_data()
    assert {names[int(place)]: value for value, place in zip(x, y, strict=True)} == table["score"].to_dict()


def test_two_million_rows_make_a_small_figure_that_keeps_its_extremes():
    table = scores(2_000_000)
    figure = estimates_figure(table, "score", "Score", "tasks", flagged=table["score"].to_numpy() < -1)
    assert len(render(figure)) < 100_000
    assert figure.axes[0].lines[0].get_ydata()[[0, -1]].tolist() == [
        table["score"].min(),
        table["score"].max(),
    ]


def test_clouds_stay_small():
    x, y = np.random.default_rng(0).normal(size=(2, 200_000))
    for figure in (validity_figure(x, y, "gold"), residuals_figure(x, y), calibration_figure(x, y)):
        assert len(render(figure)) < 200_000


@pytest.mark.parametrize("n", [3, 100, 1000])
def test_missing_and_unbounded_intervals_keep_the_axes_finite(n):
    table = scores(n)
    table.iloc[0], table.loc[1, "high"], table.loc[2, "low"] = np.nan, np.inf, np.nan
    figure = estimates_figure(table, "score", "Score", "tasks")
    assert np.isfinite(figure.axes[0].axis()).all()
