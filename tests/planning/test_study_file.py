"""The study file, and settings as text."""

import pytest

import crowdgauge as cg
from crowdgauge.planning.study_file.questions import make_crowd
from crowdgauge.planning.study_file.settings import Settings
from crowdgauge.planning.study_file.study_file import parse_settings, read_study

SETTINGS = Settings(tasks=500, target=0.9, assured=True, option_names=('a "b"', "é"), fee=0.2, seed=3)
TOML = """seed = 3
[crowd]
option_names = ['a "b"', "é"]
[design]
tasks = 500
[goal]
target = 0.9
assured = true
[price]
fee = 0.2
"""


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "study.toml").write_bytes(text.encode(encoding))
    return read_study(tmp_path / "study.toml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_settings_survive_a_file(tmp_path, encoding):
    assert read(tmp_path, TOML.replace("\n", "\r\n"), encoding).settings == SETTINGS


def test_paths_are_beside_the_file_and_headings_are_optional(tmp_path):
    found = read(tmp_path, 'Pilot = "p.csv"\nWorkers-Per-Task = 3\n[ratings]\ngold = "g.csv"\ntask = "clip"')
    assert (found.pilot, found.settings.workers_per_task) == ((tmp_path / "p.csv",), 3)
    assert found.reading == {"gold": tmp_path / "g.csv", "task": "clip"}


def test_a_form_is_read_as_people_type_it():
    typed = {
        "tasks": " 2,000",
        "target": "90%",
        "budget": "",
        "platform": "Prolific-Academic",
        "assured": "on",
    }
    assert parse_settings(typed) == Settings(
        tasks=2000, target=0.9, platform="prolific_academic", assured=True
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("buget = 5", "Did you mean budget"),
        ('gold = "g.csv"', r"under \[ratings\]"),
        ("tasks = 5\n[design]\ntasks = 6", "set twice"),
        ('price = "0,05"', "must be a number"),
        ("tasks = true", "whole number"),
        ("pilot = 3", "in quotes"),
        ('[ratings]\ncolumn = "x"', "no option 'column'"),
    ],
)
def test_a_mistake_in_the_file_is_named(tmp_path, text, message):
    with pytest.raises(cg.InputError, match=message):
        read(tmp_path, text)


def test_hourly_pay_replaces_a_price():
    assert Settings(price=0.1).updated({"hourly_pay": 12}) == Settings(hourly_pay=12)


@pytest.mark.parametrize(
    ("stated", "field"),
    [
        ({"task_sd": 1}, "kind"),
        ({"kind": "binary", "options": 3}, "options"),
        ({"answer_accuracy": 0.8, "alpha": 3}, "alpha"),
        ({"scenario": "wvtm", "task_sd": 1}, "task_sd"),
    ],
)
def test_a_setting_that_would_be_ignored_is_refused(stated, field):
    with pytest.raises(cg.DesignError) as caught:
        make_crowd(Settings(**stated))
    assert caught.value.field == field


def test_amounts_are_read_as_people_type_them():
    typed = {"budget": "£1,500", "hourly_pay": "9 £", "platform": "Prolific Academic", "target": "90%"}
    clean = {"budget": 1500, "hourly_pay": 9, "platform": "prolific_academic", "target": 0.9}
    assert parse_settings(typed) == parse_settings(clean | {"currency": "GBP"})
    assert parse_settings({"currency": "€"}).currency == "EUR"


@pytest.mark.parametrize(
    "values", [{"price": "5%"}, {"price": "0,050"}, {"price": "$"}, {"price": "$1", "currency": "gbp"}]
)
def test_a_doubtful_amount_is_refused(values):
    with pytest.raises(cg.InputError) as caught:
        parse_settings(values)
    assert caught.value.field == "price"
