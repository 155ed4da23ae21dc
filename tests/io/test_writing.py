"""Outputs are whole or absent, spare the inputs, and keep text as text. Settings load however they are saved."""

import errno
import io
import json
from pathlib import Path

import pandas as pd
import pytest
from reading_samples import read, refused

from crowdgauge.io.text import parse_toml
from crowdgauge.io.writing import check_targets, csv_bytes, json_text, write_file, write_files

FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\tx"]


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_formulas_stay_text_and_numbers_stay_numbers(dtype):
    ids = pd.Index([*FORMULAS, "-3", "a\r=1"], name="=id", dtype=dtype)
    written = pd.read_csv(io.BytesIO(csv_bytes(pd.DataFrame({"score": -1.5}, index=ids))))
    assert written["'=id"].tolist() == [*(f"'{text}" for text in FORMULAS), "-3", "a\r=1"]
    assert (written.score == -1.5).all()


def test_written_ids_read_back_unchanged():
    frame = pd.DataFrame({"task": ["-ing", "=x", "Zoë", "'tis"], "worker": "w", "response": 1})
    assert read(csv_bytes(frame)).task_ids.tolist() == sorted(frame.task)


def test_json_is_strict():
    assert json.loads(json_text({"low": float("nan")})) == {"low": None}


def test_an_input_is_never_replaced_even_through_a_link(tmp_path):
    source = tmp_path / "in" / "tasks.csv"
    write_file(source, "mine")
    (tmp_path / "link").symlink_to(source.parent)
    refused("out", "change the input", write_files, tmp_path / "link", {"a": "", "tasks.csv": ""}, [source])
    refused("out", "change the input", write_file, source.with_name("new.csv"), "", [source.parent])
    refused("out", "not a folder", write_files, source, {"a": ""})
    assert contents(source.parent) == {"tasks.csv": "mine"}


def test_a_place_that_cannot_be_written_is_refused_before_the_job(tmp_path, monkeypatch):
    write_file(tmp_path / "file", "")
    refused("out", "not a folder", check_targets, tmp_path / "file" / "new", ["a"])
    # Permissions do not bind root, who may be running the tests.
    monkeypatch.setattr("os.access", lambda path, _: path != tmp_path)
    refused("out", "read-only", check_targets, tmp_path / "new" / "deeper", ["a"])


@pytest.mark.parametrize(
    ("step", "call", "failure"),
    [
        ("write_bytes", 2, OSError(errno.ENOSPC, "No space left")),
        *(("replace", n, KeyboardInterrupt()) for n in range(1, 6)),
    ],
)
def test_a_run_that_is_cut_short_leaves_the_earlier_result(tmp_path, monkeypatch, step, call, failure):
    write_files(tmp_path, {"a": "old", "c": "old"})
    original, calls = getattr(Path, step), []

    def failing(*arguments):
        calls.append(arguments)
        if len(calls) == call:
            raise failure
        return original(*arguments)

    monkeypatch.setattr(Path, step, failing)
    with pytest.raises(KeyboardInterrupt if step == "replace" else ValueError):
        write_files(tmp_path, {"a": "new", "b": "new", "c": "new"})
    assert contents(tmp_path) == {"a": "old", "c": "old"}


SETTINGS = 'name = "Zoë"\n[crowd]\nhard_share = 0.2\n'


@pytest.mark.parametrize(
    "content",
    [
        *(SETTINGS.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        SETTINGS.replace("\n", "\r"),
        SETTINGS.replace(" ", "\xa0"),
        SETTINGS.replace("[crowd]\nhard_share", "[Crowd]\nHard-Share"),
    ],
)
def test_settings_however_they_are_saved(content):
    assert parse_toml(content) == {"name": "Zoë", "crowd": {"hard_share": 0.2}}


def test_broken_settings_show_the_line():
    refused(None, "line 2.*'price = 0,05'", parse_toml, "tasks = 1\nprice = 0,05\n")
    refused(None, "twice", parse_toml, "tasks = 1\nTasks = 2\n")
