"""Which columns play which role, in long and wide tables, and what happens to the others."""

import pandas as pd
import pytest
from reading_samples import read, refused, triples, upload

import crowdgauge as cg
from crowdgauge.io.preview import preview


@pytest.mark.parametrize(
    ("header", "roles"),
    [
        ("token,annotator,label,x", ("token", "annotator", "label")),
        ("subject,rater,score,x", ("subject", "rater", "score")),
        ("item,subject,rating,rt", ("item", "subject", "rating")),
        ("clip,WorkerID,clarity,trial", ("clip", "WorkerID", "clarity")),
        ("task,worker,response,rating", ("task", "worker", "response")),
    ],
)
def test_common_names_need_no_options(header, roles):
    assert tuple(read(f"{header}\na,x,1,5\nb,y,2,6\n").account.columns.values()) == roles


def test_the_results_table_of_crowded():
    ratings = read(
        "task_id,worker_id,true_answers,label_task,prob_task,prob_worker,worker_answers,performance\n"
        "t1,a,yarn,easy_task,0.9,0.9,yarn,1\nt1,b,yarn,easy_task,0.9,0.8,wool,0\nt2,a,silk,hard_task,0.6,0.9,silk,1\n"
    )
    assert triples(ratings) == [("t1", "a", "yarn"), ("t1", "b", "wool"), ("t2", "a", "silk")]
    assert ratings.gold.tolist() == ["yarn", "silk"]


def test_an_unclear_role_names_the_option_and_the_candidates():
    two = "item,rater,label,score\na,x,cat,1\nb,y,dog,2\n"
    refused("response", r'label, score.\n.*\n *response="label"', read, two)
    assert read(two, response="LABEL").labels == ("cat", "dog")
    refused("worker", "who rated: item, who, val", read, "item,who,val\na,1,1\na,2,2\n")
    refused("task", "no column 'clip'.*item, rater", read, two, task="clip")
    refused("response", "a column each", read, two, response="item", task="item")


def test_a_name_is_not_trusted_against_the_values():
    refused("response", "label, choice", read, "item,rater,label,choice\na,x,cat,cat\na,y,cat,dog\n")
    refused("task", "id, thing", read, "id,thing,rater,label\n1,a,x,cat\n2,a,y,dog\n")
    assert "task,item" in read("task,item,rater,score\nA,1,x,1\nA,2,x,2\nB,1,x,3\n").summary()


def test_a_task_made_of_two_columns():
    ratings = read("system,clip,rater,score\nA,1,x,10\nB,1,x,55\n", task=["system", "clip"])
    assert ratings.task_ids.tolist() == ["A:1", "B:1"]
    assert list(ratings.covariates) == ["system", "clip"]


def test_workers_007_and_7_stay_apart_with_a_note():
    ratings = read("task,worker,response\na,007,1\na,7,0\n")
    assert ratings.worker_ids.tolist() == ["007", "7"]
    assert "'007' and '7'" in ratings.summary()


def test_every_dropped_row_is_accounted_for():
    rows = "a,x,1,test\na,y,,test\n,y,1,test\nb,,0,test\nb,x,skip,test\nb,y,0,test\nc,y,0,practice\n"
    ratings = read("task,worker,response,phase\n" + rows, missing="skip", where={"phase": "test"})
    assert ratings.n_ratings == 2
    reasons = ["filtered out", "blank", "without a task", "without a worker", "marked as missing"]
    assert ratings.account.dropped == dict.fromkeys(reasons, 1)


def test_ids_written_once_for_several_rows_are_asked_about():
    refused("task", "same as above", read, "item,rater,score\na,x,1\n,y,2\n,z,3\nb,x,4\n,y,5\n,z,1\n")


def test_ids_that_a_spreadsheet_has_rounded_together_are_refused():
    refused("source", "rounded long ids", read, "item,rater,score\n1.23457E+17,x,1\n1.23457E+17,x,5\n")


def test_a_task_that_spans_several_systems_is_pointed_out():
    assert "'clip,system'" in read("system,clip,rater,score\nA,1,x,10\nB,1,x,55\n").summary()


def test_a_condition_that_leaves_nothing_lists_the_values():
    refused("where", "'test'", read, "task,worker,response,phase\na,x,1,test\n", where="phase=main")


def test_covariates_are_numbers_only_where_nothing_is_lost():
    ratings = read("task;worker;response;vot;speaker;take\na;x;1;-1,5;01;1\nb;x;0;NA;1;\n")
    assert ratings.numeric("vot")[0] == -1.5
    assert ratings.factor("speaker")[1].tolist() == ["01", "1"]
    assert ratings.factor("take")[0].tolist() == [0, -1]


def test_personal_columns_stay_out_unless_named():
    content = "task,worker,response,IPAddress,e-mail,location,phone\na,x,1,192.0.2.1,x@example.org,Oslo,p\n"
    assert list(read(content).covariates) == ["phone"]
    assert list(read(content, keep="location").covariates) == ["phone", "location"]
    assert list(preview(upload(content)).rows) == ["task", "worker", "response", "phone"]


def test_pseudonyms_keep_who_rated_what_and_nothing_that_names_them():
    frame = pd.DataFrame(
        {"task": list("aabc"), "worker": ["ann", "bo", "ann", "ann"], "response": [1, 0, 0, 1]}
    )
    frame = frame.assign(login=frame.worker.str.upper(), vot=[1, 1, 2, 3])
    ratings = cg.read_ratings(frame, pseudonyms=True)
    assert ratings.worker_ids.tolist() == ["worker1", "worker2"]
    assert sorted(ratings.worker_counts) == [1, 3]
    assert list(ratings.covariates) == ["vot"]
    assert triples(cg.read_ratings(frame[::-1], pseudonyms=True)) == triples(ratings)


WIDE = [("a", "w2", "1"), ("a", "w4", "2"), ("a", "zoe", "3"), ("b", "w2", "5"), ("b", "zoe", "4")]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("item,w2,w4,zoe\na,1,2,3\nb,5,,4\n", {}),
        ("item,w2,w4,zoe,vot,mean\na,1,2,3,40,2\nb,5,NA,4,-20,4.5\nMean,3,2,3.5,,\n", {}),
        ("listener,age,a,b,seconds\nw2,30,1,5,300\nw4,41,2,,250\nzoe,25,3,4,410\n", {"response": "a,b"}),
        ("listener,age,a,b\nw2,30,1,5\nw4,41,2,\nzoe,25,3,4\n", {}),
        (",w2,w4,zoe\na,1,2,3\nb,5,,4\n", {}),
        ("id,a,b\nw2,1,5\nw4,2,\nzoe,3,4\n", {"layout": "worker-rows"}),
    ],
)
def test_wide_tables_either_way_round(content, options):
    assert triples(read(content, **options)) == WIDE


def test_numbered_raters_need_no_id_column():
    ratings = read("rater1,rater2,difficulty\n1,2,1\n3,4,2\n5,5,1\n")
    assert (ratings.n_tasks, ratings.worker_ids.tolist()) == (3, ["rater1", "rater2"])
    assert "Not read as ratings: difficulty" in ratings.summary()


def test_nameless_respondents_in_two_files_are_different_people():
    files = [upload("Q1,Q2\n1,2\n3,4\n", name) for name in ("monday.csv", "tuesday.csv")]
    assert cg.read_ratings(files).n_workers == 4


def test_a_wide_table_that_could_be_either_way_round_asks():
    refused("worker", 'layout="task-rows"', read, "id,ann,bo\n1,1,2\n2,3,4\n")


def test_two_measures_in_a_wide_table_are_not_pooled():
    content = "subject,a1_loud,a2_loud,a1_clear,a2_clear\nx,1,2,3,4\ny,2,3,4,5\n"
    assert triples(read(content).parts["loud"])[:2] == [("a1", "x", "1"), ("a1", "y", "2")]
    assert read(content, criterion="none").n_tasks == 4
    assert read(content, response="*_clear").task_ids.tolist() == ["a1_clear", "a2_clear"]


def test_a_preview_offers_columns_when_the_guess_fails():
    file = upload("item,rater,label,score\na,x,cat,1\nb,y,dog,2\n")
    first = preview(file)
    assert first.columns == ("label,score", "item", "rater", "label", "score")
    assert first.roles == {"task": "item", "worker": "rater", "response": None}
    assert (first.ratings, first.problem.field) == (None, "response")
    assert preview(file, **first.roles | {"response": "score"}, scale="").ratings.labels == ("1", "2")
