"""SPSS, Stata and R files, zips, JSON keyed by item, and files that are no table."""

import gzip
import io
import json
import lzma
import shutil
import subprocess
import sys
import zipfile

import pandas as pd
import pyreadstat
import pytest
import rdata
from reading_samples import as_csv, read, refused, triples

import crowdgauge as cg
from crowdgauge.io import limits

WIDE = pd.DataFrame({"item": list("abcd"), "rater1": [1.0, 2, 4, 4], "rater2": [2.0, 2, 4, 1]})
TEXTURE = {1: "rough", 2: "grainy", 3: "even", 4: "silky"}


def labelled(tmp_path, frame, labels, suffix="sav", **more):
    path = tmp_path / f"ratings.{suffix}"
    write = pyreadstat.write_sav if suffix == "sav" else pyreadstat.write_dta
    write(frame, path, variable_value_labels=dict.fromkeys(["rater1", "rater2"], labels), **more)
    return path


def shifted(by):
    return WIDE.assign(rater1=WIDE.rater1 + by, rater2=WIDE.rater2 + by)


def zipped(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_value_labels_are_the_points_in_the_order_of_their_numbers(tmp_path, suffix):
    path = labelled(tmp_path, WIDE, TEXTURE, suffix)
    ratings = cg.read_ratings(path)
    assert (ratings.scale, ratings.labels) == ("ordinal", tuple(TEXTURE.values()))
    assert triples(ratings)[:2] == [("a", "rater1", "rough"), ("a", "rater2", "grainy")]
    assert cg.read_ratings(path, scale="choice").labels == ("grainy", "rough", "silky")
    assert cg.read_ratings(path, scale="continuous").response.mean() == 2.5
    assert len(cg.read_ratings(path, missing="4").response) == 5
    refused("source", "cannot be read", read, path.read_bytes()[:300], path.name)


def test_labels_keep_numbers_that_do_not_start_at_one(tmp_path):
    ratings = cg.read_ratings(labelled(tmp_path, shifted(-3), {n - 3: text for n, text in TEXTURE.items()}))
    assert ratings.labels == ("-2 - rough", "-1 - grainy", "0 - even", "1 - silky")


def test_labelled_ends_leave_the_numbers(tmp_path):
    ratings = cg.read_ratings(labelled(tmp_path, WIDE, {1: "rough", 4: "silky"}))
    assert triples(ratings) == triples(cg.read_ratings(WIDE))


def test_a_nominal_variable_has_classes(tmp_path):
    path = labelled(tmp_path, WIDE, TEXTURE, variable_measure=dict.fromkeys(["rater1", "rater2"], "nominal"))
    assert cg.read_ratings(path).scale == "choice"


@pytest.mark.parametrize(
    ("label", "declared"), [("Don't know", {}), ("keine Angabe", {"missing_ranges": {"rater1": [5]}})]
)
def test_a_code_for_no_answer_is_not_scored(tmp_path, label, declared):
    frame = WIDE.assign(rater1=[1.0, 2, 4, 5])
    ratings = cg.read_ratings(labelled(tmp_path, frame, {**TEXTURE, 5: label}, **declared))
    assert (len(ratings.response), ratings.labels) == (7, tuple(TEXTURE.values()))


def test_a_byte_that_crashes_the_spss_library_is_a_refusal(tmp_path):
    data = bytearray(labelled(tmp_path, WIDE, TEXTURE).read_bytes())
    data[214] = 194
    refused("source", "damaged", read, bytes(data), "ratings.sav")


def test_an_old_stata_file():
    saved = io.BytesIO()
    WIDE.to_stata(saved, write_index=False, version=114)
    assert triples(read(saved.getvalue(), "old.dta")) == triples(cg.read_ratings(WIDE))


@pytest.mark.parametrize("compression", ["gzip", "xz", "bzip2", None])
def test_an_r_data_frame(tmp_path, compression):
    rdata.write_rds(tmp_path / "ratings.rds", WIDE.astype({"item": object}), compression=compression)
    assert triples(cg.read_ratings(tmp_path)) == triples(cg.read_ratings(WIDE))


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_what_r_itself_saves(tmp_path):
    script = """points <- c(rough=1, grainy=2, even=3, silky=4)
    long <- data.frame(item=rep(letters[1:4], 2), rater=rep(c("rater1", "rater2"), each=4), day=Sys.Date())
    score <- c(1, 2, 4, 4, 2, 2, 4, 1)
    factors <- transform(long, score=ordered(score, points, names(points)))
    long$score <- structure(score, labels=points, class=c("haven_labelled", "vctrs_vctr", "double"))
    grid <- matrix(score, 4, dimnames=list(letters[1:4], c("rater1", "rater2")))
    save(factors, long, grid, score, file="all.RData"); saveRDS(score, "vector.rds")"""
    subprocess.run(["Rscript", "-e", script], cwd=tmp_path, check=True)
    path = tmp_path / "all.RData"
    refused("sheet", "factors, long, grid", cg.read_ratings, path)
    assert triples(cg.read_ratings(path, sheet="grid")) == triples(cg.read_ratings(WIDE))
    for sheet in ("factors", "long"):
        ratings = cg.read_ratings(path, sheet=sheet)
        assert (ratings.labels, triples(ratings)[0]) == (tuple(TEXTURE.values()), ("a", "rater1", "rough"))
    refused("source", "no data frame", cg.read_ratings, tmp_path / "vector.rds")


def test_a_missing_extra_gives_the_command(tmp_path, monkeypatch):
    path = labelled(tmp_path, WIDE, TEXTURE)
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    refused("source", r'pip install "crowdgauge\[statistics\]"', cg.read_ratings, path)


def test_a_folder_is_read_without_its_copies_and_logs(tmp_path):
    labelled(tmp_path, WIDE, TEXTURE)
    WIDE.to_csv(tmp_path / "ratings.csv", index=False)
    (tmp_path / "run.log.gz").write_bytes(gzip.compress(b"0.1 started"))
    assert triples(cg.read_ratings(tmp_path)) == triples(cg.read_ratings(WIDE))


def test_a_zip_reads_as_its_files_do():
    files = {
        "study/ann.csv": "task,rating\na,1\nb,5\n",
        "study/bo.csv.gz": gzip.compress(b"task,rating\na,2\n"),
    }
    ratings = read(
        zipped({**files, "__MACOSX/study/._ann.csv": b"\0", "study/consent.pdf": b"%PDF-"}), "all.zip"
    )
    assert [(task, worker[:2], response) for task, worker, response in triples(ratings)] == [
        ("a", "an", "1"),
        ("a", "bo", "2"),
        ("b", "an", "5"),
    ]
    assert "consent.pdf" in str(ratings)
    refused("source", "another zip", read, zipped({"inner.zip": zipped(files)}))
    refused("source", "a.png, b.png", read, zipped({"a.png": "", "b.png": ""}))
    refused("source", "damaged", read, zipped(files, zipfile.ZIP_STORED).replace(b"a,1", b"a,2"))


@pytest.mark.parametrize(
    "pack", [bytes, gzip.compress, lzma.compress, lambda data: zipped({"content.xml": data})]
)
def test_all_that_a_zip_unpacks_to_counts_towards_the_limit(monkeypatch, pack):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 10_000)
    content = pack(b"task,rating\n" + b"a,1\n" * 1500)
    with pytest.raises(limits.LimitError, match="unpacks to"):
        read(zipped({"ann.csv": content, "bo.csv": content}))


@pytest.mark.parametrize("cell", ["x" * 16_100_000, "x" * 40_000_000, "xxxxxxxxx\n" * 2_000_000], ids=len)
def test_a_row_past_the_limit(cell):
    with pytest.raises(limits.LimitError, match="row of more than 16,000,000 bytes"):
        read(f'task,worker,response,text\na,w,1,y\nb,w,2,"{cell}"\n')


SCORES = [("a", "ann", 1), ("a", "bo", 2), ("b", "ann", 4), ("b", "bo", 5)]


def grouped(by, entry):
    return {key: [entry(*row) for row in SCORES if row[by] == key] for key in (row[by] for row in SCORES)}


BY_TASK = grouped(0, lambda task, worker, score: {"rater": worker, "score": score})


@pytest.mark.parametrize(
    ("document", "options"),
    [
        (BY_TASK, {}),
        ({task: {"text": "x", "ratings": given} for task, given in BY_TASK.items()}, {}),
        (grouped(1, lambda task, worker, score: {"item": task, "score": score}), {}),
        (
            {
                task: {one["rater"]: {"score": one["score"]} for one in given}
                for task, given in BY_TASK.items()
            },
            {"worker": "inner key"},
        ),
    ],
)
def test_json_keyed_by_ids(document, options):
    expected = triples(read(as_csv([("task", "worker", "score"), *SCORES])))
    assert triples(read(json.dumps(document), "all.json", **options)) == expected
    if options:
        refused("worker", "inner key", read, json.dumps(document), "all.json")


def test_a_json_file_for_each_worker(tmp_path):
    for worker, score in (("ann", 1), ("bo", 3)):
        outputs = {"source": ["x"], "A": {"text": "y", "score": score}, "B": {"text": "z", "score": 5}}
        (tmp_path / f"{worker}.json").write_text(json.dumps({"doc1": outputs, "doc2": outputs}))
    found = triples(cg.read_ratings(tmp_path))
    assert (len(found), found[:3]) == (
        8,
        [("doc1:A", "ann", "1"), ("doc1:A", "bo", "3"), ("doc1:B", "ann", "5")],
    )


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (b"%PDF-1.7\n1 0 obj, x\n", "a PDF"),
        (b"%PDF-1.7\n\0\x81\x8d", "a PDF"),
        (b"\xff\xd8\xff\xe0\0\x10JFIF\0", "an image"),
        (b"\n\n<!DOCTYPE html>\n<html lang='en'>a,b\n1,2\n", "a web page"),
        (b'{"source": "x", "job": 0, "job-metadata": {"human-annotated": "yes"}}\n' * 2, "a SageMaker"),
    ],
)
def test_a_file_that_is_no_table_is_named(content, kind):
    refused("source", f"is {kind}", read, content, "download")


@pytest.mark.parametrize("first", ["BMI", "P1", "%done", "<id>"])
def test_a_header_is_not_taken_for_a_file_type(first):
    assert triples(read(f"{first},task,worker,response\n0,a,w,x\n")) == [("a", "w", "x")]
