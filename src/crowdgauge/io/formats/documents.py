"""JSON exports that nest several workers' answers in each task, spread to a record per task and worker."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

from .. import names
from ..table import roles_named

Record = dict[str, Any]

OUTER_KEY, INNER_KEY = "outer key", "inner key"

_REGION = {"start", "x", "points", "rle", "ranges", "sequence"}
"""What marks a Label Studio result as a span or a shape, which is no rating of the task."""


def unnest(records: list[Record]) -> list[Record]:
    """The annotations in a Label Studio or Argilla export; nothing if it is neither."""
    first = records[0]
    if "data" in first and ("annotations" in first or "completions" in first):
        return [row for task in records for row in _label_studio(task)]
    if "fields" in first and "responses" in first:
        return [row for record in records for row in _argilla(record)]
    return []


def keyed(document: Record) -> list[Record]:
    """A record for each rating in an object whose keys are ids, at one level or two; nothing if they are not."""
    if len(document) < 2 or roles_named(document) > 1:
        return []
    if all(
        key.isdigit() and isinstance(value, dict) and roles_named(value) == 3
        for key, value in document.items()
    ):
        return []  # pandas numbers its rows so.
    if not any(_keyed_records("", value) for value in islice(document.values(), 100)):
        return []
    if not all(value is None or isinstance(value, dict | list) for value in document.values()):
        return []
    return [
        record
        for key, value in document.items()
        for record in _keyed_records(key, value) or [{OUTER_KEY: key}]
    ]


def nested(value: Record, title: str = OUTER_KEY) -> list[Record]:
    """The records that lie in lists at any depth, each with the keys and the plain values on the way to it.

    In `{"workers": {"ann": {"age": 30, "ratings": [...]}}}`, each has `worker` and `age`.
    """
    if all(isinstance(item, dict) for item in value.values()):
        title = title.removesuffix("s") if roles_named([title[:-1]]) else title
        return [{title: key, **record} for key, item in value.items() for record in nested(item, key)]
    below = (nested(item, key) if isinstance(item, dict) else objects(item) for key, item in value.items())
    shared = {key: item for key, item in value.items() if not isinstance(item, dict | list)}
    return [{**shared, **record} for record in max(below, key=len)]


def _keyed_records(key: str, value: Any) -> list[Record]:
    if not isinstance(value, dict):
        return [{OUTER_KEY: key, **record} for record in objects(value) if _is_rating(record)]
    inner = {name: item for name, item in value.items() if isinstance(item, dict)}
    if any(map(_is_rating, inner.values())) and not _is_rating(value):
        shared = {name: item for name, item in value.items() if name not in inner}
        return [{OUTER_KEY: key, INNER_KEY: name, **shared, **item} for name, item in inner.items()]
    listed = any(_is_rating(record) for item in value.values() for record in objects(item))
    return [{OUTER_KEY: key, **value}] if listed or _is_rating(value) else []


def _is_rating(record: Record) -> bool:
    return any(names.rank(name, "response") is not None for name in record)


def objects(value: Any) -> list[Record]:
    """The objects in what should be a list of them."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def control_values(kind: Any, value: Record) -> list[Any]:
    """What one Label Studio result says: a rating, a number or its choices."""
    keys = (str(kind), "rating", "choices", "number", "taxonomy", "selected")
    found: Any = next((value[key] for key in keys if key in value), [])
    items = found if isinstance(found, list) else [found]
    return [" > ".join(map(str, item)) if isinstance(item, list) else item for item in items]


def _label_studio(task: Record) -> Iterator[Record]:
    for annotation in objects(task.get("annotations") or task.get("completions")):
        answers: dict[str, list[Any]] = defaultdict(list)
        for result in objects(annotation.get("result")):
            value = result.get("value")
            if isinstance(value, dict) and result.get("type") != "textarea" and not _REGION & value.keys():
                answers[str(result.get("from_name"))] += control_values(result.get("type"), value)
        annotator = annotation.get("completed_by")
        yield {
            "id": task.get("id"),
            "annotation_id": annotation.get("id"),
            "completed_by": annotator.get("id") if isinstance(annotator, dict) else annotator,
            **{
                key: annotation.get(key)
                for key in ("was_cancelled", "ground_truth", "created_at", "updated_at", "lead_time")
            },
            "result": {control: sorted(set(map(str, values))) for control, values in answers.items()},
            "data": task.get("data"),
        }


def _argilla(record: Record) -> Iterator[Record]:
    by_user: dict[str, Record] = defaultdict(dict)
    responses = record.get("responses")
    statuses = False
    for question, given in responses.items() if isinstance(responses, dict) else ():
        for response in objects(given):
            statuses |= "status" in response
            if response.get("status") not in ("discarded", "draft"):
                by_user[str(response.get("user_id") or "")][question] = response.get("value")
    for user, answers in (by_user or {"": {}}).items():
        context = {key: record.get(key) for key in ("fields", "metadata")}
        yield {"id": record.get("id"), "user_id": user, "responses": answers, "statuses": statuses, **context}
