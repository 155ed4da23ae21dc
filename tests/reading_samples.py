"""Small ways to build the readers' inputs."""

import csv
import io

import pytest

import crowdgauge as cg
from crowdgauge.io.sources import Upload


def upload(content, name="ratings.csv"):
    return Upload(name, content.encode() if isinstance(content, str) else content)


def read(content, name="ratings.csv", **options):
    return cg.read_ratings(upload(content, name), **options)


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def answers(*responses, column="response", **options):
    """Ratings with these responses, three to a task."""
    rows = [(f"t{at // 3}", f"w{at % 3}", response) for at, response in enumerate(responses)]
    return read(as_csv([("task", "worker", column), *rows]), **options)


def triples(ratings):
    return sorted(ratings.to_frame()[["task", "worker", "response"]].itertuples(index=False, name=None))


def refused(field, match, job, *arguments, **options):
    with pytest.raises(cg.InputError, match=match) as caught:
        job(*arguments, **options)
    assert caught.value.field == field
