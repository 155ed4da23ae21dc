import io
import json
from contextlib import redirect_stdout

import numpy as np
import pandas as pd
import pytest

import crowdgauge as cg
from crowdgauge.cli.main import main
from crowdgauge.papers.fernandez import tables as ratings_tables
from crowdgauge.planning.sample_size.recovery import recover
from crowdgauge.runner import run as runner


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """The folder of a run with two replicates that was interrupted once. What it printed is in `printed`."""
    folder = tmp_path_factory.mktemp("ratings")
    arguments = ["reproduce", "ratings", "--out", str(folder), "--replicates", "2", "--cores", "1", "--json"]

    def interrupt(*_):
        raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("crowdgauge.papers.fernandez.reproduce.study_table", interrupt)
        with pytest.raises(KeyboardInterrupt):
            main(arguments)
    with pytest.MonkeyPatch.context() as patch, redirect_stdout(io.StringIO()) as printed:
        # The study is in the checkpoint, so none of it may be simulated again.
        patch.setattr(runner, "_run_chunk", only_other_steps(runner._run_chunk))
        assert main(arguments) == 0
    (folder / "printed").write_text(printed.getvalue())
    return folder


def only_other_steps(run_chunk):
    def checked(step, chunk):
        assert step is not recover
        return run_chunk(step, chunk)

    return checked


def test_the_default_grid_is_the_papers():
    assert len(set(ratings_tables.grid())) * 100 == 768_000


def test_table_1_agrees_for_sliders_and_gives_the_populations_kappa():
    table = ratings_tables.table_1()
    sliders = table[table.index.str[1] == "v"]
    assert sliders["reliability"].tolist() == pytest.approx(sliders["printed"].tolist(), abs=0.001)
    kappas = table.loc[["wbtl", "wbtm", "wbth", "wbwl", "wbwm", "wbwh"], "reliability"]
    assert kappas.tolist() == pytest.approx([0.057, 0.338, 0.595, 0.137, 0.453, 0.655], abs=0.001)
    assert table.loc["wbth", "latent_icc"] == pytest.approx(0.795, abs=0.001)


def test_every_table_and_figure_is_written_and_the_checkpoint_is_not_left(out):
    names = {path.name for path in out.iterdir()}
    assert {f"table-{name}.csv" for name in ("1", "2", "a1", "a2", "a3", "a4")} <= names
    assert sorted(name[:8] for name in names if name.endswith(".svg")) == [f"figure-{n}" for n in range(1, 6)]
    assert not any(name.startswith("checkpoint") for name in names)
    page = (out / "report.html").read_text(encoding="utf-8")
    assert page.count("<img") == 5
    assert "no public copy" in page


def test_the_json_accounts_for_every_data_set(out):
    printed = json.loads((out / "printed").read_text())
    assert printed == json.loads((out / "summary.json").read_text())
    means = pd.read_csv(out / "study.csv").query("parameter == 'mean'")
    assert printed["data_sets"] == (means["fitted"] + means["failed"]).sum() == 15_360
    assert sum(printed["failures"].values()) == means["failed"].sum()
    assert (means.query("size == 1")["failed"] == 2).all()


def test_the_appendix_matches_the_closed_form_and_lines_up_with_the_print(out):
    table = pd.concat(pd.read_csv(out / f"table-a{n}.csv") for n in range(1, 5))
    means = table[(table["parameter"] == "mean") & (table["scenario"].str[1] == "v")]
    assert np.mean(means["mse"] / means["mse_floor"]) == pytest.approx(1, abs=0.08)
    entry = table.set_index(["scenario", "parameter", "fixed"]).loc["tbtm", "worker_sd", 25]
    assert entry[["true", "printed_estimate", "printed_mse"]].tolist() == [2.025, 2.199, 0.044]


def test_table_2_is_what_sample_size_gives(out):
    entry = pd.read_csv(out / "table-2.csv", index_col=["scenario", "fixed"]).loc["tvwl", 25]
    assert entry["required"] == cg.sample_size(cg.Crowd.scenario("tvwl"), workers=25, replicates=10).size
    assert entry["printed"] == 58


def test_the_application_recovers_what_was_put_in(out):
    figures = pd.read_csv(out / "application.csv").query("figure != 'workers'")
    assert figures["ours"].tolist() == pytest.approx(figures["printed"].tolist(), rel=0.15)


@pytest.mark.parametrize(
    "options", [["--replicates", "0"], ["--cores", "0"], ["--seed", "-1"], ["--replicates", "1000000000"]]
)
def test_bad_options_exit_2_and_leave_nothing(options, tmp_path, capsys):
    assert main(["reproduce", "ratings", "--out", str(tmp_path / "new"), *options]) == 2
    assert options[0][2:] in capsys.readouterr().err
    assert not (tmp_path / "new").exists()
