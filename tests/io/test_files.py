"""However a table is saved, it gives the same ratings or a message that names the cause."""

import gzip
import io
import json
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars
import pyarrow.feather
import pytest
from reading_samples import as_csv, read, refused, triples, upload

import crowdgauge as cg
from crowdgauge.io.sources import read_table

HEADER = ("task", "worker", "response")
ROWS = [("a, b", "007", 12.5), ("a, b", "Zoë", 40.0), ("c", "007", -3.25), ("c", "Zoë", 99.0)]
CLEAN = as_csv([HEADER, *ROWS], lineterminator="\n")
FRAME = pd.DataFrame(ROWS, columns=HEADER)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def saved(book):
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


SAVED = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "UTF-16 with tabs": as_csv([HEADER, *ROWS], delimiter="\t").encode("utf-16"),
    "semicolons and decimal commas": as_csv([HEADER, *ROWS], delimiter=";").replace(".", ","),
    "Excel's separator line": "sep=;\n" + as_csv([HEADER, *ROWS], delimiter=";"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "doubled carriage returns": CLEAN.replace("\n", "\r\r\n"),
    "title": "Voices, wave 2\nSaved:,today,\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,\n\n"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "short rows": CLEAN.replace("response", "response,note"),
    "spaces": 'task, worker , response\n"a, b", "007", 12.5\n"a, b",Zoë ,40\nc,007,−3.25\n c,Zoë,99',
    "spaces and quotes throughout": "\n".join(
        '"' + '", "'.join(map(str, row)) + '"' for row in [HEADER, *ROWS]
    ),
    "other names": CLEAN.replace("task,worker,response", "Stimulus ID,LISTENER,clarity_rating"),
    "decomposed accents": CLEAN.replace("ë", "e\u0308", 1),
    "repeated header": as_csv([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "R's row names": as_csv([HEADER, *((at, *row) for at, row in enumerate(ROWS, 1))], quoting=1),
    "gzip": gzip.compress(CLEAN.encode()),
    "Parquet": FRAME.to_parquet(),
    "workbook": saved(workbook(Notes=[["Read me"]], Data=[["Title"], [], HEADER, *ROWS])),
    "JSON Lines": FRAME.to_json(orient="records", lines=True),
    **{f"JSON {how}": FRAME.to_json(orient=how) for how in ("records", "columns", "index", "split", "table")},
    "nested JSON": json.dumps(
        [
            {"item": task, "ratings": [{"rater": w, "score": r} for t, w, r in ROWS if t == task]}
            for task in ("a, b", "c")
        ]
    ),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_ratings(way):
    assert triples(read(SAVED[way], "ratings")) == ROWS


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.astype(object),
        FRAME.astype("category"),
        FRAME.convert_dtypes(dtype_backend="pyarrow"),
        FRAME.set_index(["task", "worker"]),
        polars.from_pandas(FRAME),
        polars.from_pandas(FRAME).lazy(),
        FRAME.to_dict("records"),
    ],
)
def test_frames_of_every_kind(frame):
    assert triples(cg.read_ratings(frame)) == ROWS


def test_ratings_do_not_change_with_the_frame_they_came_from():
    frame = pd.DataFrame({"task": range(40), "worker": 1, "response": np.arange(40) / 7, "vot": range(40)})
    ratings = cg.read_ratings(frame)
    frame.iloc[0, 2:] = 500
    assert ratings.response[0] == ratings.covariates["vot"][0] == 0


def test_symbols_in_utf8_are_never_taken_for_another_encoding():
    assert read("task,worker,response\n★☆£→,w,1\n").task_ids.tolist() == ["★☆£→"]


def test_another_encoding_can_be_named():
    content = "task,worker,response\n良い,w,1\n".encode("shift_jis")
    assert read(content, encoding="shift_jis").task_ids.tolist() == ["良い"]
    refused("encoding", "no text encoding", read, content, encoding="klingon")


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    assert triples(cg.read_ratings("-")) == ROWS


def test_a_folder_with_its_gold(tmp_path):
    (tmp_path / "one.csv").write_bytes(as_csv([HEADER, *ROWS[:2]]).encode())
    (tmp_path / "two.csv").write_bytes(as_csv([("Item", "Rater", "Score"), *ROWS[2:]]).encode())
    (tmp_path / "truth.csv").write_text("task,truth\nc,50\n")
    (tmp_path / "README.md").write_text("Not a table.")
    ratings = cg.read_ratings(tmp_path)
    assert triples(ratings) == ROWS
    assert ratings.gold.tolist() == [None, "50"]
    refused("source", "given twice", cg.read_ratings, [tmp_path, tmp_path / "one.csv"])


def test_a_file_for_each_worker():
    files = [upload("item,rating\na,1\nb,5\n", "data/ann.csv"), upload("item,rating\na,2\n", "data/bo.csv")]
    assert triples(cg.read_ratings(files)) == [("a", "ann", "1"), ("a", "bo", "2"), ("b", "ann", "5")]


def test_files_with_different_questions_are_not_pooled():
    files = [upload(f"item,rater,{question}\na,x,1\n") for question in ("fluency", "adequacy")]
    refused("response", "different questions", cg.read_ratings, files)


def test_a_workbook_with_two_tables_asks_which():
    content = saved(workbook(Pilot=[HEADER, ROWS[0]], Main=[HEADER, *ROWS]))
    refused("sheet", "Pilot, Main", read, content)
    assert triples(read(content, sheet="main")) == ROWS


def test_a_sheet_for_each_worker():
    content = saved(workbook(Ann=[("item", "rating"), ("a", 1)], Bo=[("item", "rating"), ("a", 2), ("b", 5)]))
    assert triples(read(content, sheet="*")) == [("a", "Ann", "1"), ("a", "Bo", "2"), ("b", "Bo", "5")]


def test_a_copy_of_a_file_is_refused_but_a_second_sitting_is_not():
    rows = [(task, "ann", task % 5 + 1) for task in range(30)]
    later = upload(as_csv([HEADER, *rows]), "later.csv")
    refused(
        "source", "early.csv", cg.read_ratings, [upload(as_csv([HEADER, *rows[:25]]), "early.csv"), later]
    )
    assert cg.read_ratings([upload(as_csv([HEADER, *rows[1:], (0, "ann", 4)])), later]).n_repeats == 30


def test_measures_in_a_file_for_each_worker_are_not_taken_for_workers():
    files = [upload(f"item,fluency,adequacy\na,1,{at}\nb,5,4\n", f"{at}.csv") for at in (2, 3)]
    refused("worker", "fluency, adequacy", cg.read_ratings, files)
    assert cg.read_ratings(files, response="fluency").worker_ids.tolist() == ["2", "3"]


def test_a_task_merged_over_its_rows():
    book = workbook(Data=[HEADER, *ROWS])
    book["Data"].merge_cells("A2:A3")
    assert triples(read(saved(book))) == ROWS


@pytest.mark.parametrize(
    ("content", "field", "cause"),
    [
        ("", "source", "is empty"),
        ("task,worker,response\n", "source", "no rows below"),
        ("Dear colleague\nhere it is\n", "source", "not a table"),
        ("task,worker,response\na,w,1,5\nb,w,2\n", "source", "row 2 has 4 cells"),
        ('task,worker,response,note\na,w,1,"oops\nb,w,2,fine\n', "source", "quotation mark on line 2"),
        ('[{"task": "a",}]', "source", "not valid JSON"),
        (b"\x89PNG\r\n\x1a\n\0\0", "source", "an image"),
        (b"\x07\x81\0\x8d\0", "encoding", "not text"),
        (b"PK\x03\x04 torn", "source", "cannot be opened"),
        (b"PAR1 torn", "source", "damaged Parquet"),
        (b"\x1f\x8b torn", "source", "damaged gzip"),
    ],
)
def test_a_broken_file_is_refused_with_the_cause(content, field, cause):
    refused(field, cause, read, content, "file")


def test_a_missing_file(tmp_path):
    refused("source", "There is no file", cg.read_ratings, tmp_path / "absent.csv")
    refused("gold", "There is no file", cg.read_ratings, FRAME, gold=tmp_path / "absent.csv")


def test_a_list_of_one_column_keeps_its_spaces_and_zeros():
    assert read_table(upload("task\n007\nbig bird\n")).to_dict("list") == {"task": ["007", "big bird"]}


def feather(frame):
    saved = io.BytesIO()
    pyarrow.feather.write_feather(frame, saved)
    return saved.getvalue()


@pytest.mark.parametrize("save", [pd.DataFrame.to_parquet, feather])
@pytest.mark.parametrize(
    "index", [pd.RangeIndex(3, name="task"), pd.Index([7, 3, 5], name="item"), pd.Index(["x", "y", "z"])]
)
def test_a_saved_frame_keeps_its_index_and_the_order_of_its_categories(save, index):
    points = pd.CategoricalDtype(["rough", "unused", "okay", "smooth"], ordered=True)
    columns = {"rater1": ["okay", "rough", "smooth"], "rater2": ["smooth", "rough", "okay"]}
    frame = pd.DataFrame(columns, index=index, dtype=points)
    ratings = read(save(frame))
    assert ratings.labels == tuple(points.categories)
    assert ratings.task_ids.tolist() == sorted(map(str, index))
    assert triples(ratings) == triples(cg.read_ratings(frame))
    refused("source", "damaged", read, save(frame)[:-20])


def test_a_cell_that_mentions_a_charset_decides_nothing():
    assert read("task,worker,response,note\nt,José,1,charset=windows-1252\n").worker_ids.tolist() == ["José"]


def test_a_far_cell_counts_towards_a_workbooks_size_only_if_it_has_a_value():
    book = workbook(Data=[HEADER, *ROWS])
    book["Data"]["CA1000000"].number_format = "0.00"
    assert triples(read(saved(book))) == ROWS
    book["Data"]["CA1000000"] = 1
    refused("source", "79,000,000 cells", read, saved(book))


def test_the_empty_rows_that_pad_an_open_document_do_not_count():
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    pad = '<table:table-cell table:number-columns-repeated="16000"/>'
    rows = [
        f"<table:table-row>{''.join(map(cell.format, row))}{pad}</table:table-row>" for row in (HEADER, *ROWS)
    ]
    rows.append(f'<table:table-row table:number-rows-repeated="1048000">{pad}</table:table-row>')
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        table = f'<table:table table:name="Data">{"".join(rows)}</table:table>'
        archive.writestr("content.xml", f"<office:spreadsheet>{table}</office:spreadsheet>")
    assert triples(read(packed.getvalue())) == ROWS
