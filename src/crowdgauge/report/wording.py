"""A methods paragraph in the words of its field."""

import re
from collections.abc import Iterable, Iterator

from ..analysis.labels.screening import Screening
from ..io import names
from ..ratings import Ratings

_STIMULI = {"task": "stimulus", "tasks": "stimuli"}
_WORDS = {
    "listening": {"worker": "listener", "workers": "listeners", **_STIMULI},
    "viewing": {"worker": "viewer", "workers": "viewers", **_STIMULI},
}
_SOUND_FILES = (".wav", ".flac", ".mp3", ".ogg", ".opus", ".m4a")


def _field(ratings: Ratings, screening: Screening | None) -> str:
    said = {word.removesuffix("s") for name in ratings.account.columns.values() for word in names.words(name)}
    if "viewer" in said:
        return "viewing"
    listening = (
        "listener" in said
        or "MUSHRA" in ratings.account.format
        or (screening is not None and screening.rule in ("bs1534", "p808"))
        or all(task.lower().endswith(_SOUND_FILES) for task in ratings.task_ids)
    )
    return "listening" if listening else "crowd"


def in_the_fields_words(
    sentences: Iterable[str],
    wording: str,
    ratings: Ratings,
    screening: Screening | None,
    own: Iterable[str] = (),
) -> Iterator[str]:
    """`own` is the user's text in the sentences, besides the columns' names. It stays as it is."""
    words = _WORDS.get(_field(ratings, screening) if wording == "auto" else wording, {})
    ours = r"\b(?:worker|task)s?\b"
    kept = sorted(
        {text for text in (*ratings.covariates, *own) if re.search(ours, text)}, key=len, reverse=True
    )
    pattern = re.compile("|".join([*map(re.escape, kept), f"({ours})"]))
    return (pattern.sub(lambda found: words.get(found[1], found[0]), sentence) for sentence in sentences)
