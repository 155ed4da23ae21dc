"""A guess stands only if the table bears it out, and whatever is asked can be answered."""

import io
import json
import shlex

import numpy as np
import openpyxl
import pandas as pd
import pytest
from reading_samples import as_csv, read, refused, triples, upload

import crowdgauge as cg
from crowdgauge.cli.main import main
from crowdgauge.io.infer.scale import PARSERS
from crowdgauge.io.preview import preview
from crowdgauge.planning.study_file.study_file import read_study
from crowdgauge.scales import scales

POINTS = np.random.default_rng(0).integers(1, 6, (40, 12)).tolist()
GRID = [(f"f{task}", f"ear{worker}", POINTS[task][worker]) for worker in range(3) for task in range(5)]


def counts(ratings):
    return ratings.n_ratings, ratings.n_tasks, ratings.n_workers


def survey(wordings, rows):
    names = [f"Q{at}" for at in range(1, len(wordings) + 1)]
    ids = [json.dumps({"ImportId": name}) for name in ("_recordId", *(f"QID{name[1:]}" for name in names))]
    body = ([f"R_{at}", *row[: len(names)]] for at, row in enumerate(rows))
    return as_csv([["ResponseId", *names], ["Response ID", *wordings], ids, *body])


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def sliders(*extra):
    header = ("rater", "object_id", "Sheet: Face", "score", *extra)
    rows = [
        (f"r{worker}", f"slider{at}", f"face{task}.png", POINTS[task][worker + at], *[trait] * len(extra))
        for worker in range(3)
        for task in range(5)
        for at, trait in enumerate(("kind", "smart"))
    ]
    return as_csv([header, *rows])


VOICES = [f"How pleasant is voice {name} to hear?" for name in "UVWXY"]
CASES = [f"Case {at}: it's late, and {at} calls wait. Then?" for at in (1, 2, 3)]
MTURK = ["HITId", "WorkerId", *(f"Answer.{name}" for name in "Q1_URL Q2_URL Q3_URL q1 q2 q3 t1 t2".split())]  # noqa: SIM905
SAMPLES = {
    "demographics": survey([*VOICES, "Which gender do you identify as?"], POINTS[:9]),
    "odd question": survey([*VOICES, "Did the sound work?"], POINTS[:9]),
    "title": as_csv([("Frogs, May", "Pond 2", "Draft"), ("Laut", "Ohr", "Note"), *GRID]),
    "no header": as_csv(GRID),
    "widget": sliders("trait"),
    "nameless widget": sliders(),
    "echoed clips": as_csv(
        [
            MTURK,
            *(
                [hit, worker, *(f"http://a.example/{hit}{at}" for at in order), *POINTS[hit + order[0]][:5]]
                for hit in (1, 2)
                for worker, order in (("x", (0, 1, 2)), ("y", (2, 0, 1)))
            ),
        ]
    ),
    "two kinds": as_csv(
        [
            ["No", "Ward (A)", "Ward (B)", *(name for case in CASES for name in (case, "Sure?"))],
            *(
                [
                    at,
                    *["on", "off"][:: (-1) ** at],
                    *(it for n in row[:3] for it in (["stay", "go"][n % 2], n)),
                ]
                for at, row in enumerate(POINTS[:7], 1)
            ),
        ]
    ),
    "sheets": workbook(
        **{f"judge{at}": [("wit", "pace"), *(row[at : at + 2] for row in POINTS[:6])] for at in (1, 2, 3)}
    ),
    "two scales": as_csv(
        [
            (
                "session_test_id",
                "name",
                "trial_id",
                "stimuli_rating1",
                "stimuli_rating2",
                "stimuli",
                "rating_time",
            ),
            *(("t", worker, "one", score, 6 - score, task, 900) for task, worker, score in GRID),
        ]
    ),
    "two columns": as_csv([("item", "rater", "wit", "pace"), *((*row, row[2] % 4 + 1) for row in GRID)]),
    "label and score": as_csv(
        [("item", "rater", "label", "score"), *((t, w, "ab"[n % 2], n) for t, w, n in GRID)]
    ),
    "series": as_csv(
        [
            ("subject", "a1_loud", "a2_loud", "a1_clear", "a2_clear"),
            *((at, *POINTS[at][:4]) for at in range(5)),
        ]
    ),
    "blocks": as_csv(
        [("subject", "joy1", "joy2", "fear1", "fear2"), *((at, *POINTS[at][:4]) for at in range(5))]
    ),
    "paired ids": as_csv(
        [
            ("item", "judge1", "score1", "judge2", "score2"),
            *((at, at % 3, POINTS[at][0], at % 3 + 1, POINTS[at][1]) for at in range(6)),
        ]
    ),
    "times": as_csv(
        [
            ("subject", "c1_vote", "c1_rt", "c2_vote", "c2_rt"),
            *((at, 1 + at, 700 + at, 5 - at, 950) for at in range(4)),
        ]
    ),
    "sibling": as_csv([("item", "rater", "score", "score2"), *((*row, row[2] % 4 + 1) for row in GRID)]),
    "own label": as_csv(
        [
            ("item", "rater", "label", "heard"),
            *((at // 4, at % 4, "bp"[at // 4 % 2], "bp"[at % 3 % 2]) for at in range(20)),
        ]
    ),
    "qualities": as_csv([("item", "fluency", "clarity"), *((at, *POINTS[at][:2]) for at in range(5))]),
    "respondent": as_csv([("id", "user", "shown", "score"), *((w[-1], w, t, n) for t, w, n in GRID)]),
    "shared id": as_csv(
        [("subject", "Q1", "Q2"), *((["maths", "art"][at % 2], *POINTS[at][:2]) for at in range(12))]
    ),
    "from zero": as_csv([("task", "worker", "response"), *((t, w, n - 1) for t, w, n in GRID)]),
    "code": as_csv(
        [("item", "rater", "score"), *((t, w, 20 * n - 1.5) for t, w, n in GRID), ("f0", "z", 999)]
    ),
    "slip": as_csv([("item", "rater", "score"), *((at, 0, 3 * at) for at in range(33)), (0, 1, -4040)]),
}


def question(content, **options):
    with pytest.raises(cg.QuestionError) as caught:
        read(content, **options)
    return caught.value


def first_choice(content, **options):
    return read(content, **options | question(content, **options).choices[0].options)


@pytest.mark.parametrize(
    ("name", "expected", "criteria"),
    [
        ("demographics", (45, 5, 9), []),
        ("widget", (30, 5, 3), ["kind", "smart"]),
        ("echoed clips", (12, 6, 2), []),
        ("two scales", (30, 5, 3), ["stimuli_rating1", "stimuli_rating2"]),
        ("two columns", (30, 5, 3), ["pace", "wit"]),
        ("paired ids", (12, 6, 4), []),
        ("times", (8, 2, 4), []),
        ("sibling", (30, 5, 3), ["score", "score2"]),
        ("series", (20, 2, 5), ["clear", "loud"]),
    ],
)
def test_what_the_values_settle_is_not_asked(name, expected, criteria):
    ratings = read(SAMPLES[name])
    assert (counts(ratings), list(ratings.parts)) == (expected, criteria)
    assert not any(part.n_repeats for part in ratings.parts.values() or [ratings])


@pytest.mark.parametrize(
    ("name", "shown", "expected"),
    [
        ("odd question", "Did the sound work?", (45, 5, 9)),
        ("title", "Laut (f0, f1, f2", (15, 5, 3)),
        ("no header", "seems to hold data", (15, 5, 3)),
        ("nameless widget", "face0.png", (30, 5, 3)),
        ("two kinds", "Sure?", (21, 3, 7)),
        ("sheets", "judge1, judge2, judge3", (36, 6, 3)),
        ("own label", "heard", (20, 5, 4)),
        ("qualities", "no workers", (10, 5, 1)),
        ("respondent", "repeats", (15, 5, 3)),
        ("shared id", "may not be the worker", (24, 2, 12)),
        ("blocks", "fear1", (10, 2, 5)),
    ],
)
def test_the_first_choice_of_a_question_accounts_for_the_table(name, shown, expected):
    assert shown in str(question(SAMPLES[name]))
    assert counts(first_choice(SAMPLES[name])) == expected


def test_free_text_is_not_scored():
    words = [[f"like a {row * column} Hz hum, {row}" for column in range(1, 5)] for row in range(1, 5)]
    words[0][0] = words[1][1] = "dull"
    refused("response", "free text", read, survey(["Describe it"] * 4, words))
    long = as_csv([("item", "rater", "answer"), *((t, w, f"{t} by {w}") for t, w, _ in GRID)])
    refused("response", "free text", read, long)
    assert len(read(long, scale="choice").labels) == 15


def test_a_second_header_is_no_rating():
    rows = [(task, worker, "ab"[score % 2]) for task, worker, score in GRID]
    ratings = read(as_csv([("item", "rater", "label"), ("Which?", "Who?", "What?"), *rows]))
    assert (triples(ratings), ratings.account.dropped) == (sorted(rows), {"second header": 1})


def test_the_header_the_columns_and_the_separator_can_be_stated():
    clean = triples(read(as_csv([("task", "worker", "response"), *GRID])))
    by_position = {"task": 1, "worker": 2, "response": 3}
    assert triples(read(SAMPLES["title"], task="Laut", worker="Ohr", response="Note")) == clean
    assert triples(read(SAMPLES["title"], header=2, **by_position)) == clean
    assert triples(read(workbook(Data=[(), *GRID]), header="none", **by_position)) == clean
    for mark in "~ ":
        content = as_csv([(task, "", *rest) for task, *rest in GRID] if mark == "~" else GRID, delimiter=mark)
        columns = {"worker": 3, "response": 4} if mark == "~" else {}
        assert triples(read(content, header="none", separator=mark, **by_position | columns)) == clean
    assert counts(read("9,2,5,8\n6,1,3,2\n8,4,6,8\n", header="none", layout="task-rows")) == (12, 3, 4)
    assert counts(read(SAMPLES["blocks"], response="4-5")) == (10, 2, 5)
    refused("header", "row's number", read, SAMPLES["title"], header="top")
    refused("header", "no columns", read, SAMPLES["title"], header=99)
    refused("separator", "one plain character", read, SAMPLES["title"], separator="::")


def test_sheets_are_matched_by_row_even_past_an_empty_one():
    book = workbook(ann=[("wit", "pace"), (1, 1), (2, 1), (3, 1)], bo=[("wit", "pace"), (4, 1), (), (5, 2)])
    stated = read(book, sheet="*", response="wit", task="row number", worker="sheet name")
    assert [row for row in triples(stated) if row[1] == "bo"] == [("1", "bo", "4"), ("3", "bo", "5")]
    assert counts(read(SAMPLES["sheets"], sheet="judge*", response="wit")) == (18, 6, 3)


def test_a_file_that_leaves_its_worker_blank_is_kept():
    files = [upload(f"item,participant,rating\na,{id},1\nb,{id},4\n", f"run{id}.csv") for id in ("7", "")]
    assert cg.read_ratings(files).worker_ids.tolist() == ["7", "run"]


@pytest.mark.parametrize(
    ("noise", "tasks", "workers"), [(0.5, 60, 5), (1, 60, 5), (2, 60, 8), (0.7, 8, 3), (9, 30, 4)]
)
def test_an_opinion_scale_from_0_is_read_as_from_1_or_is_asked_about(noise, tasks, workers):
    for seed in range(10):
        generator = np.random.default_rng(seed)
        task, worker = np.divmod(np.arange(tasks * workers), workers)
        points = np.clip(generator.normal(generator.normal(2, 1, tasks)[task], noise).round(), 0, 4)
        frame = pd.DataFrame({"task": task, "worker": worker, "response": points})
        assert cg.read_ratings(frame.assign(response=points + 1)).scale == "ordinal"
        seen = preview(frame)
        assert seen.problem.field == "scale" if seen.problem else seen.ratings.scale == "ordinal"


@pytest.mark.parametrize(
    ("name", "header"),
    [("gold.csv", "item,label"), ("Answer key.csv", "item,label"), ("k.csv", "item,truth,note")],
)
def test_gold_among_the_files_is_no_worker(name, header):
    files = [upload("item,label\na,cat\nb,dog\n", f"{worker}.csv") for worker in ("ann", "bo")]
    ratings = cg.read_ratings([*files, upload(f"{header}\na,cat\nz,dog\n", name)])
    assert (ratings.worker_ids.tolist(), ratings.gold.tolist()) == (["ann", "bo"], ["cat", None])
    assert "1 of 2 answers matched" in ratings.summary()


def test_a_file_with_no_worker_beside_files_with_them_is_asked_about(tmp_path):
    (tmp_path / "crowd.csv").write_text("item,rater,label\na,x,cat\na,y,dog\n")
    (tmp_path / "expert.csv").write_text("item,label\na,cat\n")
    (choice,) = preview(tmp_path).problem.choices
    assert cg.read_ratings(tmp_path, **choice.options).gold.tolist() == ["cat"]


def test_every_scale_has_a_parser():
    assert set(PARSERS) == set(scales())


def follow_and_pin(path, folder, capsys):
    """Paste each command that a question offers, and read again with what each preview says would pin it."""
    commands = [["analyze", str(path), "--preview"]]
    if main(commands[0]):
        lines = capsys.readouterr().err.splitlines()
        commands = [shlex.split(line)[1:] for line in lines if line.startswith("     crowdgauge ")]
        offered = [line for line in lines if line[0].isdigit()]
        assert len(commands) == len(offered)
    else:
        offered = [""]
    for command, promise in zip(commands, offered, strict=True):
        capsys.readouterr()
        assert main(command) == 0
        _, account, _, settings = capsys.readouterr().out.split("\n\n")
        assert account.split(". Scale")[0] in promise or not promise
        (folder / "study.toml").write_text(settings, encoding="utf-8")
        pinned = cg.read_ratings(path, **read_study(folder / "study.toml").reading)
        assert pinned.summary().splitlines()[0] == account.splitlines()[0]
    return len(commands)


@pytest.mark.parametrize("name", SAMPLES)
def test_each_offered_command_works_and_each_preview_pins_its_reading(name, tmp_path, capsys):
    path, content = tmp_path / "it's here.csv", SAMPLES[name]
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    assert follow_and_pin(path, tmp_path, capsys)


def test_the_same_holds_for_real_files(shared, tmp_path, capsys):
    paths = sorted([*shared.glob("exports/*/*"), *shared.glob("failing/files/*")])
    assert sum(follow_and_pin(path, tmp_path, capsys) for path in paths) > len(paths)


def test_a_preview_shows_each_column_and_states_each_guess():
    seen = preview(upload(SAMPLES["demographics"]))
    uses = seen.uses.set_index("Column")
    assert uses.Role[["ResponseId", "Q1", "Q6"]].tolist() == ["worker", "response (a task)", "not read"]
    assert (uses.Wording["Q1"], uses.Values["ResponseId"]) == (VOICES[0], "R_0, R_1, R_2, …")
    assert seen.pinned == {"worker": "ResponseId", "response": "Q1,Q2,Q3,Q4,Q5", "scale": "ordinal"}
    assert "example" not in preview(upload("item,rater,score\na,x@example.org,1\n")).summary()


def test_a_stream_can_be_asked_about():
    with pytest.raises(cg.QuestionError, match='header="none", task="1", worker="2", response="3"'):
        cg.read_ratings(io.StringIO(SAMPLES["no header"]))
