"""Any bytes give ratings or a clear error, and input past a limit is refused before it fills the memory."""

import io
import subprocess
import sys
import zipfile
from contextlib import suppress

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reading_samples import as_csv, read, triples

import crowdgauge as cg

HEADERS = [
    b"",
    b"task,worker,response\n",
    b"item;rater1;rater2\n",
    b"HITId,WorkerId,Answer.taskAnswers\n",
    b"trial_type,trial_index,time_elapsed,response,stimulus\n",
    b"classification_id,user_name,annotations,subject_ids\n",
    b'[{"data": {}, "annotations": [',
    b"PK\x03\x04",
    b"PAR1",
    b"\xff\xfe",
]
PIECES = [*(bytes([byte]) for byte in b',;\t\n\r"|[]{}:.-01a \xe9\0'), b"a,b,1\n", b"NA", b"1e999", b"]}]"]
CONTENT = st.binary() | st.lists(st.sampled_from(PIECES), max_size=30).map(b"".join)
SCALES = st.sampled_from([None, "continuous", "binary", "ordinal", "choice", "multi"])


@settings(max_examples=600)
@given(st.sampled_from(HEADERS), CONTENT, SCALES)
def test_any_bytes_give_ratings_or_a_clear_error(header, content, scale):
    with suppress(cg.CrowdgaugeError):
        ratings = read(header + content, "file", scale=scale)
        assert len(ratings.to_frame()) == ratings.n_ratings
        assert min(ratings.task_counts.min(), ratings.worker_counts.min()) > 0


IDS = st.text('ab07é ,;"\n', min_size=1, max_size=4).map(lambda text: f"<{text}>")
RESPONSES = st.sampled_from([["0", "1"], ["1", "2", "5"], ["cat", "Cat", "dog", "None"], ["0.5", "12", "80"]])
ROWS = RESPONSES.flatmap(lambda found: st.lists(st.tuples(IDS, IDS, st.sampled_from(found)), min_size=1))


@settings(max_examples=100)
@given(ROWS, st.sampled_from(",;\t"), st.randoms())
def test_row_order_and_separator_change_nothing(rows, separator, random):
    header = ("task", "worker", "response")
    expected = cg.read_ratings(pd.DataFrame(rows, columns=header))
    ratings = read(as_csv([header, *random.sample(rows, len(rows))], delimiter=separator))
    assert (triples(ratings), ratings.scale, ratings.labels) == (
        triples(expected),
        expected.scale,
        expected.labels,
    )
    assert ratings.task_ids.tolist() == sorted({row[0] for row in rows})


def workbook(sheet, shared=None):
    """A workbook whose sheet is made of these pieces of XML."""
    plain, packed = io.BytesIO(), io.BytesIO()
    openpyxl.Workbook().save(plain)
    replaced = {"xl/worksheets/sheet1.xml": [b"<worksheet><sheetData>", *sheet, b"</sheetData></worksheet>"]}
    replaced |= {"xl/sharedStrings.xml": [b"<sst><si><t>", shared, b"</t></si></sst>"]} if shared else {}
    with (
        zipfile.ZipFile(plain) as old,
        zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
    ):
        for name, pieces in ({name: [old.read(name)] for name in old.namelist()} | replaced).items():
            with new.open(name, "w") as member:
                member.writelines(pieces)
    return packed.getvalue()


def open_document(rows):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("content.xml", rows)
    return packed.getvalue()


def too_large():
    cell = b'<row><c r="%b"><v>1</v></c></row>'
    return {
        "unpacks to": workbook([b" " * 10**7] * 51),
        "spans": workbook([cell % b"A1", cell % b"XFD1048576"]),
        "bytes of text": workbook([b'<row><c t="s"><v>0</v></c></row>' * 100_000], b"x" * 30_000),
        "1,000,000,000 rows": open_document(
            '<table:table-row table:number-rows-repeated="1000000000"><table:table-cell office:value-type="float"/>'
        ),
        "30,000 columns": (",".join(f"c{at}" for at in range(30_000)) + "\n" + "1," * 29_999 + "1").encode(),
        "cells": (",".join(f"c{at}" for at in range(10_000)) + "\n1" * 100_000).encode(),
        "levels deep": b"[" * 100_000,
        "nested more": b'[{"a":' * 20 + b"1" + b"}]" * 20,
        "400,000,000 cells": ("[" + ",".join(f'{{"k{at}": 1}}' for at in range(20_000)) + "]").encode(),
        "different labels": (
            "task,worker,response\n" + "".join(f"t,w,word{at}\n" for at in range(5000))
        ).encode(),
    }


UNDER_CAPS = """
import pathlib, resource, sys
import crowdgauge as cg
read = cg.read_ratings
resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
for path in sys.argv[1:]:
    try:
        print(read(path).n_ratings)
    except cg.LimitError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are set with Linux's resource limits")
def test_input_past_a_limit_is_refused_under_a_cap_on_memory_and_time(tmp_path):
    files = too_large()
    paths = [tmp_path / str(number) for number in range(len(files) + 1)]
    for path, content in zip(paths, files.values(), strict=False):
        path.write_bytes(content)
    with paths[-1].open("wb") as sparse:
        sparse.truncate(3 * 10**9)
    run = subprocess.run(
        [sys.executable, "-c", UNDER_CAPS, *paths], capture_output=True, text=True, check=True
    )
    for cause, line in zip([*files, "3,000,000,000 bytes"], run.stdout.splitlines(), strict=True):
        assert cause in line
