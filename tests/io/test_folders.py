"""Saved results are whole or absent, and never cost anybody a file."""

import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from reading_samples import refused

import crowdgauge as cg
from crowdgauge.cli.main import main
from crowdgauge.io.folders import OutputFolder, write_file
from crowdgauge.io.staging import staging_folder


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def contents(folder=".", pattern="[!.]*"):
    return {path.name: path.read_text("utf-8") for path in Path(folder).glob(pattern)}


def save(files, command="analyze", folder=".", inputs=(), **names):
    return OutputFolder(folder, command, inputs, **names).write(files)


def run(command):
    return main(command.split())


def test_files_of_the_users_are_named_and_kept():
    for name in "abz":
        Path(name).write_text("mine")
    refused("out", "holds a, b\\..*Move or delete them", save, dict.fromkeys("abc", "new"))
    refused("out", "holds a\\.", write_file, "a", "new", "saved")
    assert contents(pattern="*") == dict.fromkeys("abz", "mine")


@pytest.mark.parametrize("edited", ["rewritten", "outdated"])
def test_an_edited_result_is_refused_before_the_job(edited):
    save({"rewritten": "1", "outdated": "1"})
    Path(edited).write_text("2")
    refused("out", f"holds {edited}", OutputFolder, ".", "analyze")


def test_an_edit_during_the_job_is_kept_too():
    save({"a": "old"})
    folder = OutputFolder(".", "analyze", always=["a"])
    Path("a").write_text("mine")
    refused("out", "holds a", folder.write, {"a": "new"})
    assert contents() == {"a": "mine"}


def test_a_rerun_leaves_what_a_first_run_would_and_the_users_files():
    save({"a": "old", "b": "old"}, folder="again")
    for folder in ("again", "fresh"):
        Path(folder).mkdir(exist_ok=True)
        Path(folder, "figure-mine").write_text("mine")
        save({"a": "new"}, folder=folder, sometimes=["figure-*"])
    assert contents("again", "*") == contents("fresh", "*")
    assert contents("again") == {"a": "new", "figure-mine": "mine"}


def test_commands_that_share_a_folder_keep_each_others_files(caplog):
    save({"ratings": "s1", "tasks": "s1"}, "simulate")
    for version in ("a1", "a2"):
        save({"tasks": version, "report": version})
    assert contents() == {"ratings": "s1", "simulate-tasks": "s1", "tasks": "a2", "report": "a2"}
    assert "tasks as simulate-tasks" in caplog.text
    save({"ratings": "s2", "tasks": "s2"}, "simulate")
    assert contents() == {"ratings": "s2", "tasks": "s2", "analyze-tasks": "a2", "report": "a2"}
    Path("simulate-tasks").write_text("mine")
    refused("out", "holds simulate-tasks", save, {"tasks": "a3"})


def test_files_saved_by_name_stand_apart_unless_they_redo_a_folder():
    save({"sheet": "old", "blocks": "old"}, "assign")
    for name, text in [("one", "old"), ("two", "old"), ("one", "new"), ("sheet", "new")]:
        write_file(name, text, "assign")
    assert contents() == {"one": "new", "two": "old", "sheet": "new"}


@pytest.mark.parametrize("record", [None, "", "[]", '{"format": 1}'])
def test_results_without_a_usable_record_are_taken_over_only_if_equal(record):
    names = {"always": ["report", "tasks"], "sometimes": ["figure-*"]}
    files = {"report": "r", "tasks": "t", "figure-1": "f"}
    save(files)
    lost = Path(".crowdgauge-analyze.json")
    lost.unlink() if record is None else lost.write_text(record)
    refused("out", "holds tasks\\.", lambda: save(files | {"tasks": "new"}, **names))
    refused("out", "holds figure-1\\.", lambda: save({"report": "r", "tasks": "t"}, **names))
    save(files, **names)
    save({"report": "new", "tasks": "new"}, **names)
    assert contents() == {"report": "new", "tasks": "new"}


def test_a_record_of_a_later_format_is_left_whole():
    Path(".crowdgauge-analyze.json").write_text('{"format": 2}')
    refused("out", "later crowdgauge", save, {"a": ""})
    assert contents(pattern="*") == {".crowdgauge-analyze.json": '{"format": 2}'}


def test_a_record_cannot_remove_a_file_outside_its_folder():
    save({"a": "mine"}, folder="out")
    Path("out/a").rename("a")
    record = Path("out/.crowdgauge-analyze.json")
    record.write_text(record.read_text().replace('"a"', '"../a"'))
    save({"b": ""}, folder="out")
    assert Path("a").read_text() == "mine"


@pytest.mark.parametrize("source", ["in/tasks.csv", "in/*.csv", "in"])
@pytest.mark.parametrize(("command", "name"), [("next", "tasks.csv"), ("next", "new"), ("plan", "tasks.csv")])
def test_an_input_is_never_replaced_removed_or_renamed_even_through_a_link(source, command, name):
    save({"tasks.csv": "read"}, "next", "in")
    Path("link").symlink_to("in")
    refused("out", "change the input", save, {name: ""}, command, "link", [source])
    assert contents("in") == {"tasks.csv": "read"}


def test_a_place_that_cannot_be_written_is_refused_before_the_job(monkeypatch):
    Path("file").touch()
    refused("out", "not a folder", OutputFolder, "file/new", "analyze")
    # Permissions do not bind root, who may be running the tests.
    monkeypatch.setattr("os.access", lambda path, _: path != Path())
    refused("out", "read-only", OutputFolder, "new/deeper", "analyze")


def earlier_results():
    save({"a": "old", "stale": "old"})
    save({"b": "other"}, "plan")


@pytest.mark.parametrize(
    ("step", "call", "failure"),
    [
        ("write_bytes", 2, OSError(errno.ENOSPC, "No space left")),
        *(("replace", n, KeyboardInterrupt()) for n in range(1, 9)),
    ],
)
def test_a_run_that_is_cut_short_leaves_the_earlier_result(monkeypatch, step, call, failure):
    earlier_results()
    before, original, calls = contents(pattern="*"), getattr(Path, step), []

    def failing(*arguments):
        calls.append(arguments)
        if len(calls) == call:
            raise failure
        return original(*arguments)

    monkeypatch.setattr(Path, step, failing)
    with pytest.raises(KeyboardInterrupt if step == "replace" else cg.CrowdgaugeError):
        save({"a": "new", "b": "new"})
    assert contents(pattern="*") == before


KILLED = """
import os, pathlib, sys
from crowdgauge.io.folders import OutputFolder
replace = pathlib.Path.replace
for renames in range(8):
    if os.fork() == 0:
        left = iter(range(renames))
        pathlib.Path.replace = lambda *paths: os._exit(0) if next(left, None) is None else replace(*paths)
        OutputFolder(str(renames), "analyze").write({"a": "killed", "b": "killed"})
        os._exit(1)
    assert os.wait()[1] == 0
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_the_next_run_mends_a_write_that_was_killed_at_any_step():
    for folder in ("whole", *"01234567"):
        save({"a": "old", "stale": "old"}, folder=folder)
        save({"b": "other"}, "plan", folder)
    source = {"PYTHONPATH": str(Path(cg.__file__).parents[1])}
    subprocess.run([sys.executable, "-c", KILLED], check=True, env=os.environ | source)
    assert len(list(Path().glob("*/.writing-*"))) == 8
    for folder in ("whole", *"01234567"):
        save({"a": "new", "b": "new"}, folder=folder)
        assert contents(folder, "*") == contents("whole", "*")


def test_only_abandoned_hidden_folders_are_removed():
    for draft in (".writing-ab_12xyz/0", ".writing-chapters/notes.txt"):
        Path(draft).parent.mkdir()
        Path(draft).touch()
    with staging_folder(Path()) as in_use:
        save({"a": ""})
        assert set(Path().glob(".writing-*")) == {in_use, Path(".writing-chapters")}


def test_drafts_are_made_in_an_ordinary_folder_whose_permissions_windows_hands_on():
    Path("ordinary").mkdir()
    with staging_folder(Path()) as staging:
        assert staging.stat().st_mode == Path("ordinary").stat().st_mode


def test_a_rerun_keeps_the_permissions_that_the_user_set():
    save({"a": "old"})[0].chmod(0o600)
    before = Path("a").stat().st_mode
    assert save({"a": "new"})[0].stat().st_mode == before


@pytest.mark.parametrize(
    ("command", "job", "mine"),
    [
        ("simulate --out .", "crowdgauge.experiment", "gold.csv"),
        ("simulate --tasks 9 --out r.csv", None, "r.csv"),
        ("analyze --example --out .", "crowdgauge.analyze", "tasks.csv"),
        ("compare in.csv --by c --out .", "crowdgauge.compare", "means.csv"),
        ("next in.csv --out .", "crowdgauge.next_batch", "blocklist.txt"),
        ("plan --tasks 9 --out .", "crowdgauge.planning.study_file.questions.answer", "plan.json"),
        ("assign --tasks 9 --workers 3 --workers-per-task 2 --out .", None, "sheet.csv"),
        ("reproduce crowded --out .", "crowdgauge.cli.reproduce._rerun", "report.html"),
    ],
)
def test_every_command_refuses_before_its_job(command, job, mine, monkeypatch, capsys):
    Path("in.csv").write_text("task,worker,response\n1,a,x\n1,b,y\n2,a,x\n2,b,x\n")
    Path(mine).write_text("mine")
    before = contents(pattern="*")
    if job:
        monkeypatch.setattr(job, None)
    assert run(command) == 2
    assert f"already holds {mine}" in capsys.readouterr().err
    assert contents(pattern="*") == before


def test_a_new_sheet_takes_the_old_taskflow_along():
    command = "assign --tasks 9 --workers 3 --workers-per-task 2 --out ."
    assert run(f"{command} --url https://lab.example/run") == 0
    assert Path("taskflow.csv").exists()
    assert run(f"{command} --seed 1") == 0
    assert set(contents()) == {"sheet.csv", "blocks.json"}
    assert json.loads(Path(".crowdgauge-assign.json").read_text())["format"] == 1


def test_a_simulated_study_is_analysed_in_its_own_folder():
    assert run("simulate --tasks 20 --workers 6 --out .") == 0
    simulated = contents()
    assert run("analyze ratings.csv --gold gold.csv --out .") == 0
    assert set(simulated.values()) < set(contents().values())
    assert contents()["simulate-tasks.csv"] == simulated["tasks.csv"] != contents()["tasks.csv"]
