"""`crowdgauge simulate`, and the power and grid questions of `crowdgauge plan`."""

import json

import pandas as pd
import pytest

import crowdgauge as cg
from crowdgauge.cli.main import main


def as_json(capsys, command):
    assert main([*command.split(), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("scale", ["choice", "multi", "continuous", "binary", "ordinal"])
def test_every_scale_reads_back_whole_with_its_gold(tmp_path, scale):
    assert main(["simulate", "--scale", scale, "--tasks", "300", "--out", str(tmp_path)]) == 0
    ratings = cg.read_ratings(tmp_path / "ratings.csv", gold=tmp_path / "gold.csv")
    assert (ratings.scale, ratings.n_ratings) == (scale, 1500)
    assert not pd.isna(ratings.gold).any()


def test_the_file_holds_what_the_library_simulates(tmp_path):
    (tmp_path / "study.toml").write_text(
        "seed = 4\ntasks = 50\nworkers = 9\nscreen_share = 0.2\noptions = 3\n"
    )
    assert main(["simulate", str(tmp_path / "study.toml"), "--out", str(tmp_path / "run.csv")]) == 0
    expected = cg.simulate(cg.Design(50, 9, 5, 0.2), cg.Crowd.choice(3), seed=4).to_frame()
    assert pd.read_csv(tmp_path / "run.csv").values.tolist() == expected.values.tolist()


def test_a_preset_brings_its_own_design(capsys):
    printed = as_json(capsys, "simulate --preset dbpedia-objects --price 0.1")
    assert (printed["design"]["tasks"], printed["design"]["workers"]) == (509, 35)
    assert printed["stages"][0]["cost"] == 254.5


@pytest.mark.parametrize(
    "flags", ["--workers 2 --workers-per-task 3", "--screen-share 1.2", "--preset none", "--price nan"]
)
def test_an_impossible_study_writes_nothing(tmp_path, capsys, flags):
    assert main(["simulate", *flags.split(), "--out", str(tmp_path / "run")]) == 2
    assert capsys.readouterr().out == ""
    assert not (tmp_path / "run").exists()


def test_power_of_a_given_design_and_the_cheapest_design(capsys):
    given = as_json(
        capsys, "plan --effect 0.5 --tasks 16 --workers 20 --workers-per-task 20 --comparison crossed"
    )
    assert given["power"] == pytest.approx(0.606, abs=0.0005)
    found = as_json(capsys, "plan --effect 0.5 --speakers 5 --variances residual=0.9,speaker-slope=0.1")
    assert (found["reached"], found["needs"]) == (False, "speakers")
    assert main(["plan", "--effect", "0.5", "--variances", "residual:1"]) == 2
