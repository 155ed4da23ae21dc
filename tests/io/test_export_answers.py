"""Which version of an answer counts, and what an empty one means, on each platform."""

import json

import pytest
from reading_samples import as_csv, read, triples, upload

import crowdgauge as cg

MTURK = ("HITId", "AssignmentId", "WorkerId", "AssignmentStatus", "Answer.q")
TOLOKA = (*(f"ASSIGNMENT:{name}" for name in ("task_id", "assignment_id", "worker_id", "status")), "OUTPUT:q")
APPEN = ("_unit_id", "_id", "_worker_id", "_tainted", "q")


def judged(header, statuses, answers="aba"):
    rows = zip(statuses, answers, strict=True)
    return as_csv([header, *(("t", f"a{at}", f"w{at}", *row) for at, row in enumerate(rows))])


def label_studio(choices, day=1):
    annotations = [
        {
            "id": at,
            "completed_by": at,
            "created_at": "2026-01-01T00:00:00Z",
            "updated_at": f"2026-01-0{day if at else 1}T00:00:00Z",
            "result": [{"from_name": "q", "type": "choices", "value": {"choices": ticks}}] if ticks else [],
        }
        for at, ticks in enumerate(choices)
    ]
    return json.dumps([{"id": 1, "data": {"text": "x"}, "annotations": annotations}])


def qualtrics(rows, finished=1):
    header = [
        ("ResponseId", "RecordedDate", "Finished", "Q1", "Q2"),
        ("Response ID", "Date", "Done", "A", "B"),
    ]
    return as_csv([*header, *((f"R{at}", "2026-01-01", finished, *row) for at, row in enumerate(rows))])


def argilla(values):
    responses = {"q": [{"user_id": f"u{at}", "value": value} for at, value in enumerate(values)]}
    return json.dumps([{"id": "r", "fields": {"text": "x"}, "responses": responses}])


DOWNLOADS = {
    "MTurk": (judged(MTURK, ["Submitted"] * 3), judged(MTURK, ["Approved", "Approved", "Rejected"])),
    "overturned": (judged(MTURK, ["Approved", "Approved", "Rejected"]), judged(MTURK, ["Approved"] * 3)),
    "Toloka": (judged(TOLOKA, ["SUBMITTED"] * 3), judged(TOLOKA, ["APPROVED", "APPROVED", "REJECTED"])),
    "Appen": (judged(APPEN, ["false"] * 3), judged(APPEN, ["false", "false", "true"])),
    "Label Studio": (label_studio([["a"], ["a"]]), label_studio([["a"], ["b"]], day=5)),
    "Qualtrics": (qualtrics([(1, ""), (2, "")], finished=0), qualtrics([(1, 3), (2, 4)])),
    "Argilla": (argilla("aa"), argilla("abb")),
}


@pytest.mark.parametrize("platform", DOWNLOADS)
def test_the_later_download_wins_whatever_the_names_and_the_order(platform):
    older, later = DOWNLOADS[platform]
    for names in ("ab", "ba"):
        files = [upload(older, names[0]), upload(later, names[1])]
        for given in (files, files[::-1]):
            assert triples(cg.read_ratings(given)) == triples(read(later, "later"))


def test_a_later_rejection_on_prolific_wins():
    header = ("Submission id", "Participant id", "Status", "Time taken")
    lists = [
        upload(as_csv([header, ("s1", "p1", "APPROVED", 1), ("s2", "p2", status, 1)]))
        for status in ("AWAITING REVIEW", "REJECTED")
    ]
    for given in (lists, lists[::-1]):
        ratings = cg.read_ratings([upload("task,worker,response\nt,p1,1\nt,p2,0\n"), *given])
        assert ratings.worker_ids.tolist() == ["p1"]


TICKS = [["a", "b"], [], ["a"]]


def prodigy(choices):
    screen = {"_input_hash": 1, "answer": "accept", "config": {"choice_style": "multiple"}}
    return json.dumps([{**screen, "_annotator_id": at, "accept": ticks} for at, ticks in enumerate(choices)])


def zooniverse(steps):
    rows = [(at, f"u{at}", 1, json.dumps(step)) for at, step in enumerate(steps)]
    return as_csv([("classification_id", "user_name", "subject_ids", "annotations"), *rows])


@pytest.mark.parametrize(
    ("content", "ticked"),
    [
        (label_studio(TICKS), [2, 0, 1]),
        (prodigy(TICKS), [2, 0, 1]),
        (prodigy([["a"], [], ["b"]]), [1, 0, 1]),
        (argilla([*TICKS, None]), [2, 0, 1]),
        (zooniverse([*([{"task": "T0", "value": ticks}] for ticks in TICKS), []]), [2, 0, 1]),
        (judged(MTURK, ["Approved"] * 3, ["a|b", "", "a"]), [2, 0, 1]),
        (qualtrics([("a,b", "b"), (-99, "a"), ("a", "")]), [2, 0, 1, 1, 1]),
    ],
    ids=["Label Studio", "Prodigy", "Prodigy's single ticks", "Argilla", "Zooniverse", "MTurk", "Qualtrics"],
)
def test_none_of_these_is_an_answer(content, ticked):
    assert read(content, "export").response.sum(axis=1).tolist() == ticked


def test_qualtrics_code_for_no_answer_beside_negative_points():
    assert read(qualtrics([(-3, 1), (-99, 0), (2, -1)])).values.tolist() == [-3, 2, 1, 0, -1]
    assert read(qualtrics([(-40, 15), (-99, 0), (50, -7)])).account.dropped == {"seen but unanswered": 1}
    assert read(qualtrics([(-100, 15), (-99, 0), (80, -70)])).n_ratings == 6
