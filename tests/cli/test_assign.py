"""`crowdgauge assign`."""

import json

import pandas as pd
import pytest

from crowdgauge.cli.main import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "clips.csv").write_text(
        "task;url\n" + "".join(f"c{n};{n}.wav\n" for n in range(19)) + "=1+1;x.wav\n"
    )
    (tmp_path / "passed.txt").write_text("ann\nbo\ncy\n")
    (tmp_path / "study.toml").write_text(
        "workers = 8\nworkers_per_task = 2\nscreen_share = 0.25\ngold_tasks = 1\n"
    )
    return tmp_path


def test_the_three_files_agree(folder):
    command = (
        "assign --tasks clips.csv --workers 6 --workers-per-task 3 --gold 2 --url https://lab.example --out s"
    )
    assert main(command.split()) == 0
    sheet, blocks = pd.read_csv("s/sheet.csv"), json.loads((folder / "s/blocks.json").read_text())
    assert (sheet["task"] == "'=1+1").sum() == 3
    assert sheet["task"].str.lstrip("'").groupby(sheet["worker"]).agg(list).to_dict() == blocks
    assert (folder / "s/taskflow.csv").read_text().split() == [
        f"https://lab.example?block={b},1" for b in blocks
    ]


def test_a_study_with_only_a_goal_is_assigned_and_simulated_as_planned(folder, capsys):
    (folder / "goal.toml").write_text('kind = "continuous"\ntasks = 30\ntarget = 0.9\n')
    assert main(["plan", "goal.toml", "--json"]) == 0
    design = json.loads(capsys.readouterr().out)["design"]
    for command in ("assign", "simulate"):
        assert main([command, "goal.toml", "--out", f"{command}.csv"]) == 0
        table = pd.read_csv(f"{command}.csv")
        assert (len(table), table["worker"].nunique()) == (30 * design["workers_per_task"], design["workers"])


def test_next_buys_a_planned_top_up_in_the_rounds_that_were_forecast(folder):
    (folder / "rounds.toml").write_text("tasks = 60\nworkers = 9\nworkers_per_task = 2\ntop_up = 0.5\n")
    assert main(["simulate", "rounds.toml", "--top-up", "0", "--out", "first.csv"]) == 0
    assert main(["next", "first.csv", "--study", "rounds.toml", "--out", "next"]) == 0
    assert len(pd.read_csv("next/batch.csv")) == 15


def test_the_pilots_gold_informs_the_plan_and_is_not_asked_of_the_study(folder, capsys):
    assert main(["simulate", "--tasks", "40", "--workers", "8", "--out", "pilot"]) == 0
    assert main(["simulate", "--tasks", "100", "--workers", "8", "--out", "round1.csv"]) == 0
    plans = []
    for gold in ("", '[ratings]\ngold = "pilot/gold.csv"', 'pilot_gold = "pilot/gold.csv"'):
        (folder / "loop.toml").write_text(f'pilot = "pilot/ratings.csv"\nworkers_per_task = 1\n{gold}')
        capsys.readouterr()
        assert main(["plan", "loop.toml", "--json"]) == 0
        plans.append(capsys.readouterr().out)
    assert plans[0] != plans[1] == plans[2]
    assert main(["next", "round1.csv", "--study", "loop.toml"]) == 0
    assert main(["simulate", "loop.toml", "--out", "pilot/gold.csv"]) == 2


def test_both_stages_from_a_study_file(capsys):
    sheets = []
    for flags in ([], ["--stage", "2", "--workers", "passed.txt"]):
        assert main(["assign", "study.toml", "--tasks", "clips.csv", "--json", *flags]) == 0
        sheets.append(json.loads(capsys.readouterr().out))
    assert [(sheet["tasks"], sheet["workers"], sheet["gold_per_worker"]) for sheet in sheets] == [
        (5, 8, 1),
        (15, 3, 0),
    ]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--out clips.csv", "would change the input"),
        ("--stage 2", "give the workers who passed"),
        ("--workers -3", "whole number"),
        ("--url https://lab.example", "also give --out"),
        ("--url lab.example --out s", "must start with https"),
    ],
)
def test_bad_input_changes_nothing(folder, capsys, flags, words):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert main(["assign", "study.toml", "--tasks", "clips.csv", *flags.split()]) == 2
    assert words in capsys.readouterr().err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
