"""The jobs behind both pages, against the command line on the same input."""

import io
import json
import re
import shlex
import zipfile
from html import unescape
from unittest.mock import Mock

import pandas as pd
import pytest

import crowdgauge as cg
from crowdgauge.cli.main import main
from crowdgauge.planning.study_file.questions import make_crowd
from crowdgauge.planning.study_file.settings import KEYS, Settings
from crowdgauge.planning.study_file.study_file import parse_settings
from crowdgauge.web import plan_form
from crowdgauge.web.fields import filled
from crowdgauge.web.reading_form import for_the_form


def form(**changes):
    """What the Plan page sends: each field that applies, with its default unless it is changed."""
    typed = dict(changes)
    for item in (item for group in plan_form.GROUPS for item in group.fields if item.control != "file"):
        if item.applies(typed):
            typed[item.name] = changes.get(item.name, item.value)
    return typed | changes


def shown_command(state):
    code = re.search(r"<code>(<span>crowdgauge.*?)</code>", state["outcome"]["html"])[1]
    return shlex.split(unescape(re.sub("<[^>]*>", "", code)))[1:]


@pytest.fixture(scope="module")
def ratings_csv():
    return (
        cg.simulate(cg.Design(30, 8, 4), cg.Crowd.continuous(), seed=3)
        .to_frame()
        .to_csv(index=False)
        .encode()
    )


@pytest.mark.parametrize(
    "changes",
    [
        {"tasks": "300"},
        {
            "kind": "binary",
            "goal": "budget",
            "pay": "hour",
            "platform": "prolific_academic",
            "attrition": "7,5",
        },
        {"kind": "continuous", "question": "effect"},
        {"kind": "binary", "question": "effect", "comparison": "speakers_within"},
    ],
)
def test_the_command_that_is_shown_gives_the_same_report(client, tmp_path, changes):
    state = client.run("plan", **form(**changes))
    assert main([*shown_command(state), "--out", str(tmp_path)]) == 0
    assert client.download(state, "report.html") == (tmp_path / "report.html").read_bytes()


def test_an_effect_on_yes_or_no_is_typed_in_percentage_points_and_has_a_sheet(client):
    state = client.run("plan", **form(kind="binary", question="effect", effect="10"))
    saved = json.loads(client.download(state, "plan.json"))
    assert (saved["effect"], saved["unit"]) == (0.1, "share")
    sheet = client.download(client.run("sheet", **form(kind="binary", question="effect")), "sheet.csv")
    assert len(sheet.splitlines()) == saved["sizing"]["ratings"] + 1


def test_so_does_the_command_for_a_pilot(client, tmp_path, monkeypatch, ratings_csv):
    name = "my pilot; 'one'.csv"
    content = ratings_csv.replace(b"task,", b"thing,", 1)
    (tmp_path / name).write_bytes(content)
    monkeypatch.chdir(tmp_path)
    source = client.upload(content, name)
    state = client.run("plan", **form(kind="continuous", basis="pilot", task="thing", source=source))
    assert main([*shown_command(state), "--out", "out"]) == 0
    assert client.download(state, "plan.json") == (tmp_path / "out/plan.json").read_bytes()
    assert "120 ratings of 30 tasks" in state["outcome"]["html"]


def test_the_page_starts_from_the_commands_default_crowd():
    typed = {name: text for name, text in filled(plan_form.GROUPS, form()).items() if name in KEYS}
    assert make_crowd(parse_settings(typed)).to_dict() == make_crowd(Settings()).to_dict()


def test_a_yes_or_no_pilot_with_gold_is_planned_as_the_command_plans_it(
    client, tmp_path, monkeypatch, capsys
):
    pilot = cg.simulate(cg.Design(80, 20, 3), cg.Crowd.typical(0.85, labels=["no", "yes"]))
    monkeypatch.chdir(tmp_path)
    pilot.to_frame().to_csv("pilot.csv", index=False)
    pd.DataFrame({"task": pilot.task_ids, "truth": pilot.gold}).to_csv("gold.csv", index=False)
    source, gold = (client.upload((tmp_path / name).read_bytes(), name) for name in ("pilot.csv", "gold.csv"))
    state = client.run("plan", **form(kind="binary", basis="pilot", source=source, gold=gold))
    assert main(["plan", "--pilot", "pilot.csv", "--gold", "gold.csv", "--target", "0.9", "--json"]) == 0
    page, command = json.loads(client.download(state, "plan.json")), json.loads(capsys.readouterr().out)
    assert (page["metric"], page["headline"]) == ("accuracy", command["headline"])


def test_the_sheet_carries_out_the_plan(client):
    typed = form(kind="continuous", tasks="50")
    design = json.loads(client.download(client.run("plan", **typed), "plan.json"))["design"]
    sheet = pd.read_csv(io.BytesIO(client.download(client.run("sheet", **typed), "sheet.csv")))
    assert sheet.groupby("task")["worker"].nunique().tolist() == [design["workers_per_task"]] * 50


def test_a_sheet_over_the_cap_is_refused(client):
    failure = client.run("sheet", **form(kind="continuous", tasks="1000000"))["failure"]
    assert "up to 2,000,000 rows" in failure["message"]


@pytest.mark.parametrize(
    ("name", "text"),
    [("tasks", "-5"), ("tasks", "many"), ("tasks", ""), ("tasks", "1e30"), ("target", "nan"), ("target", "140"),
     ("price", "0"), ("options", "1"), ("answer_accuracy", "10"), ("attrition", "100"), ("seed", "-1")],
)  # fmt: skip
def test_a_bad_setting_is_traced_to_its_field(client, name, text):
    assert client.run("plan", **form(**{name: text}))["failure"]["field"] == name


def test_only_fields_that_apply_get_through():
    typed = {"kind": "choice", "basis": "stated", "task_sd": "3", "grid": "true", "fee": "33.3 %"}
    assert filled(plan_form.GROUPS, typed) == {"kind": "choice", "basis": "stated", "fee": "0.333"}


def test_the_downloads_of_an_analysis_are_the_command_lines_files(client, tmp_path, ratings_csv):
    (tmp_path / "ratings.csv").write_bytes(ratings_csv)
    assert main(["analyze", str(tmp_path / "ratings.csv"), "--out", str(tmp_path / "out")]) == 0
    source = client.upload(ratings_csv)
    state = client.run("analyse", source=source, narrow="true")
    files = {name: client.download(state, name) for name in state["outcome"]["files"]}
    figures = zipfile.ZipFile(io.BytesIO(files.pop("figures-svg.zip")))
    files |= {name: figures.read(name) for name in figures.namelist()}
    assert files == {path.name: path.read_bytes() for path in (tmp_path / "out").glob("[!.]*")}

    state = client.run("analyse", source=source, download="figures-pdf.zip")
    figures = zipfile.ZipFile(io.BytesIO(client.download(state, "figures-pdf.zip")))
    assert figures.read("figure-task-scores.pdf").startswith(b"%PDF")


def test_the_examples_report_says_that_it_is_simulated(client):
    content = client.download(client.run("example"), "simulated-example.csv")
    state = client.run("analyse", source=client.upload(content, "simulated-example.csv"))
    assert b"The ratings are simulated." in client.download(state, "report.html")


def test_messages_name_the_forms_fields_and_not_flags(client):
    problem = client.run("preview", source=client.upload(b"a,b,c\n1,2,3\n4,5,6\n"))["outcome"]["problem"]
    assert "--" not in problem["message"]
    assert "Python" not in problem["message"]
    reworded = for_the_form('Add --scale ordinal (scale="ordinal" in Python).', "scale")["message"]
    assert reworded == "Add “Kind of rating” set to “Ordered points, like 1 to 5”."
    assert (
        for_the_form("Use --missing for a--task.", None)["message"]
        == "Use “Answers that mean no rating” for a--task."
    )


def test_notes_do_too(client):
    points = "".join(
        f"t{task},w{worker},{1 + (task + worker // 2) % 5}\n" for task in range(10) for worker in range(4)
    )
    source = client.upload(f"task,worker,response\n{points}".encode())
    for kind in ("preview", "analyse"):
        html = client.run(kind, source=source)["outcome"]["html"]
        assert "“Kind of rating”" in html
        assert "--scale" not in html


def test_each_series_of_a_wide_file_can_be_picked_from_the_list(client):
    rows = [
        "worker,clear_1,clear_2,clear_3,natural_1,natural_2,natural_3",
        "a,1.5,2,3,4,5,6",
        "b,2,3.5,4,5,6.5,7",
    ]
    source = client.upload("\n".join(rows).encode())
    outcome = client.run("preview", source=source)["outcome"]
    series = outcome["columns"][:2]
    assert "Set “The rating” to “clear_*”" in outcome["problem"]["message"]
    assert 'response = "clear_*"' in unescape(
        client.run("preview", source=source, response=series[0])["outcome"]["html"]
    )
    assert series == ["clear_*", "natural_*"]
    assert (
        "6 ratings of 3 tasks" in client.run("preview", source=source, response=series[1])["outcome"]["html"]
    )


def test_workers_left_out_of_the_report_are_left_out_of_the_comparison(client):
    frame = cg.simulate(cg.Design(60, 8, 8), cg.Crowd.continuous(residual_sd=0.1), seed=1).to_frame()
    frame.loc[frame["worker"] == frame["worker"][0], "response"] *= -1
    frame["phase"] = frame["task"].str[-1].astype(int) % 2
    source = client.upload(frame.to_csv(index=False).encode())
    for exclude, used in (("", 480), ("true", 420)):
        for kind in ("analyse", "compare"):
            html = client.run(kind, source=source, by="phase", exclude=exclude)["outcome"]["html"]
            assert f"We analysed {used} " in html


def test_every_job_takes_several_criteria(client, ratings_csv):
    table = pd.read_csv(io.BytesIO(ratings_csv)).assign(system=lambda rows: rows["task"] < "t16")
    both = pd.concat([table.assign(x="loud"), table.assign(x="rude", response=table["response"] > 0.5)])
    source = client.upload(both.to_csv(index=False).encode())
    for job, name, fields in (
        ("analyse", "summary.json", {}),
        ("compare", "summary.json", {"by": "system"}),
        ("next", "batch.json", {}),
    ):
        state = client.run(job, source=source, exclude="on", **fields)
        assert list(json.loads(client.download(state, name))["criteria"]) == ["loud", "rude"]


def test_the_next_batch_leaves_out_flagged_workers_if_the_report_does(client):
    rows = [(t, w, 50 if w == "d" else 3.5 * t + t % ord(w) % 3) for t in range(30) for w in "abcd"]
    source = client.upload(
        pd.DataFrame(rows, columns=["task", "worker", "response"]).to_csv(index=False).encode()
    )
    found = json.loads(client.download(client.run("next", source=source, exclude="on"), "batch.json"))
    assert (found["blocked_workers"], {task["n"] for task in found["tasks"]}) == (["d"], {3})


def test_pairs_get_a_leaderboard_and_need_no_condition():
    from crowdgauge.io.sources import Upload
    from crowdgauge.web import analyse_page
    from crowdgauge.web.exchange import Submission

    votes = cg.simulate(cg.Design(60, 8, 3), cg.Crowd.pairs(items=4)).to_frame().to_csv(index=False)
    sent = Submission({"groups": "prompt"}, {"source": (Upload("votes.csv", votes.encode()),)})
    assert analyse_page.WORK["preview"](sent, Mock()).data["scale"] == "pairs"
    assert "items.csv" in analyse_page.WORK["analyse"](sent, Mock()).files
    assert "contrasts.csv" in analyse_page.WORK["compare"](sent, Mock()).files
