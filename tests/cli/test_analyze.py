"""`crowdgauge analyze`."""

import io
import json

import pandas as pd
import pytest
from seeded import study

import crowdgauge as cg
from crowdgauge.cli.main import main


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "ratings.csv"
    study(0, "continuous", tasks=24, workers=8, speakers=4).to_csv(path, index=False)
    return path


def test_the_example_leads_with_the_answer(capsys):
    assert main(["analyze", "--example", "--scale", "binary"]) == 0
    printed = capsys.readouterr().out
    assert printed.startswith("With 291 workers per task")
    assert "simulated" in printed


def test_json_is_alone_on_standard_output_and_equals_the_saved_summary(file, tmp_path, capsys):
    out = tmp_path / "out"
    options = [
        "--json",
        "--out",
        str(out),
        "--reference",
        "x",
        "--fixed",
        "condition,x",
        "--groups",
        "speaker",
    ]
    assert main(["analyze", str(file), *options]) == 0
    printed = capsys.readouterr().out
    found = json.loads(printed)
    assert [found[name] for name in ("n_ratings", "n_tasks", "n_workers", "scale")] == [
        192,
        24,
        8,
        "continuous",
    ]
    assert len(found["fit"]["coefficients"]) == 3
    assert (out / "summary.json").read_text() == printed
    assert str(tmp_path) not in printed
    assert pd.read_csv(out / "tasks.csv").columns[:2].tolist() == ["task", "score"]
    assert len(pd.read_csv(out / "workers.csv")) == 8
    assert "<html" in (out / "report.html").read_text(encoding="utf-8")


def test_standard_input(file, capsys, monkeypatch):
    main(["analyze", str(file)])
    from_file = capsys.readouterr().out
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(file.read_bytes())))
    assert main(["analyze", "-"]) == 0
    assert capsys.readouterr().out == from_file


def test_a_study_file_gives_the_reading_options(file, tmp_path, capsys):
    settings = tmp_path / "study.toml"
    settings.write_text('[ratings]\ntask = "speaker"\n')
    assert main(["analyze", str(file), "--study", str(settings), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["n_tasks"] == 4


def test_an_input_is_never_overwritten(file, capsys):
    source = file.rename(file.with_name("tasks.csv"))
    before = source.read_bytes()
    assert main(["analyze", str(source), "--out", str(source.parent)]) == 2
    assert source.read_bytes() == before
    assert "would change the input" in capsys.readouterr().err


def test_ids_are_printed_as_text(tmp_path, capsys):
    path = tmp_path / "odd.csv"
    path.write_text('task,worker,response\n[red]a,1,1.5\n[red]a,2,2\n"b\x1b[2J",1,7\n"b\x1b[2J",2,9\n')
    assert main(["analyze", str(path)]) == 0
    printed = capsys.readouterr().out
    assert "([red]a)" in printed
    assert "\x1b" not in printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "--example"),
        (["absent.csv"], "absent.csv"),
        (["--example", "--task", "item"], "only --scale"),
        (["--example", "--scale", "choice"], "continuous and binary"),
        (["--example", "--reference", "pitch"], "f3_f2"),
        (["--example", "--method", "laplace"], "reml"),
        (["--example", "--seed", "-1"], "seed"),
        (["--example", "--screen", "strict"], "few_errors"),
        (["--exampel"], "--example"),
    ],
)
def test_bad_input_exits_2_with_a_message(arguments, message, capsys):
    assert main(["analyze", *arguments, "--json"]) == 2
    printed = capsys.readouterr()
    assert printed.out == ""
    assert message in printed.err


@pytest.mark.parametrize(
    "command", [["analyze"], ["analyze", "--fixed", "x"], ["compare", "--by", "condition"], ["next"]]
)
def test_the_order_of_the_rows_changes_no_byte(command, file, capsys):
    once = pd.read_csv(file)
    # Repeats that differ in the response alone, and in a covariate alone.
    frame = pd.concat([once, once.assign(response=once["response"] + 0.1), once.assign(x=once["x"] / 3)])
    printed = set()
    for seed in range(3):
        frame.sample(frac=1, random_state=seed).to_csv(file, index=False)
        assert main([*command, str(file), "--json"]) == 0
        printed.add(capsys.readouterr().out)
    assert len(printed) == 1


def test_a_parquet_file_with_repeats_and_nested_columns(file, capsys):
    frame = pd.concat([pd.read_csv(file)] * 2)
    frame.assign(tags=[["a"], []] * 192, meta=[{"a": 1}, None] * 192).to_parquet(file.with_suffix(".parquet"))
    assert main(["analyze", str(file.with_suffix(".parquet")), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["n_repeats"] == 192
    assert cg.read_ratings(pd.read_parquet(file.with_suffix(".parquet"))).in_fixed_order().n_repeats == 192
