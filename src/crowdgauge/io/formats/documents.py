"""JSON exports that nest several workers' answers in each task, spread to a record per task and worker."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

Record = dict[str, Any]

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
    for question, given in responses.items() if isinstance(responses, dict) else ():
        for response in objects(given):
            if response.get("status") not in ("discarded", "draft"):
                by_user[str(response.get("user_id") or "")][question] = response.get("value")
    for user, answers in (by_user or {"": {}}).items():
        context = {key: record.get(key) for key in ("fields", "metadata")}
        yield {"id": record.get("id"), "user_id": user, "responses": answers, **context}
