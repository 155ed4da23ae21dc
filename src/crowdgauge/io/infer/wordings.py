"""Answers whose wording gives their order."""

import re
from collections.abc import Sequence

from ...scales.ordinal import label_numbers

_PAIRS = """
no/yes; n/y; false/true; f/t; 0/1; incorrect/correct; wrong/right; wrong/correct; error/correct;
absent/present; negative/positive; neg/pos; fail/pass; failed/passed; bad/good; reject/accept;
rejected/accepted; low/high; disagree/agree; different/same; off/on; miss/hit; dislike/like; down/up;
downvote/upvote; ham/spam; nein/ja; non/oui; no/sí; no/si; não/sim; nee/ja; falsch/wahr; falsch/richtig;
faux/vrai; falso/verdadero
"""

# From low to high. Wordings joined by = share a point.
_SCALES = """
strongly disagree=disagree strongly=completely disagree=totally disagree / disagree /
    somewhat disagree=disagree somewhat=moderately disagree / slightly disagree /
    neutral=neither agree nor disagree=neither disagree nor agree=neither=undecided / slightly agree /
    somewhat agree=agree somewhat=moderately agree / agree /
    strongly agree=agree strongly=completely agree=totally agree;
very bad=terrible=awful / bad / very poor / poor / below average /
    fair=average=ok=okay=neutral=acceptable / above average / good / very good / excellent;
never / almost never=very rarely / rarely=seldom / occasionally / sometimes / about half the time /
    often=frequently / usually=most of the time=very often / almost always / always;
none=normal=absent / minimal=slight / mild / moderate / severe / very severe=profound;
none / very low / low / medium=moderate / high / very high;
not at all / slightly=a little / somewhat / moderately / quite a bit=quite / very=very much=a lot /
    extremely;
very annoying / annoying / slightly annoying / perceptible but not annoying / imperceptible;
much worse / worse / slightly worse=somewhat worse / about the same=same /
    slightly better=somewhat better / better / much better;
very negative / negative / somewhat negative=slightly negative / neutral /
    somewhat positive=slightly positive / positive / very positive;
very easy / easy / somewhat easy / neutral=moderate=medium / somewhat difficult / difficult=hard /
    very difficult=very hard;
definitely not=definitely no / probably not=probably no / might or might not=unsure=not sure=maybe /
    probably yes=probably / definitely yes=definitely
"""
_DEGREES = {"slightly": 1, "somewhat": 2, "moderately": 3, "fairly": 3, "mostly": 4, "": 5, "very": 6}
_DEGREES |= {"highly": 7, "extremely": 8, "completely": 9}
_NEGATIONS = ("not at all ", "not ", "non ", "no ", "non", "un", "in", "im", "ir", "dis")
_DECLINES = re.compile(
    r"\b(can ?not|can't|could ?n[o']t|unable|do ?n[o']t know|not applicable|no (answer|response|opinion)"
    r"|prefer not|skip(ped)?|missing|time[d ]*out)\b|^[-+]?inf(inity)?$|^#.+[!?]$|^[-–?]+$"
)

_BINARY = [tuple(pair.strip().split("/")) for pair in _PAIRS.split(";")]
_ORDERS = [
    {
        " ".join(wording.split()): point
        for point, same in enumerate(scale.split("/"))
        for wording in same.split("=")
    }
    for scale in _SCALES.split(";")
]


def binary_order(labels: Sequence[str]) -> list[str] | None:
    """Two labels as low and high, if their wording says which is which."""
    for low, high in (labels, labels[::-1]):
        no, yes = _plain(low), _plain(high)
        if (no, yes) in _BINARY or any(no == negation + yes for negation in _NEGATIONS):
            return [low, high]
    return ordinal_order(labels)


def binary_pair(label: str) -> list[str] | None:
    """A lone label with its opposite, as low and high."""
    for pair in _BINARY:
        if _plain(label) in pair:
            style = str.upper if label.isupper() else str.title if label.istitle() else str
            return [label if word == _plain(label) else style(word) for word in pair]
    return None


def ordinal_order(labels: Sequence[str]) -> list[str] | None:
    """Labels from low to high, if they are numbered or are points of a well-known scale."""
    plain = [_plain(label) for label in labels]
    attempts = [label_numbers(labels), _degrees(plain)]
    # A to D alone may as well be the options of a question.
    plainly_grades = any(len(label) > 1 for label in labels) or ("f" in plain and "e" not in plain)
    if plainly_grades and (grades := grade_order(labels)):
        return grades
    for points in (*attempts, *([order.get(label) for label in plain] for order in _ORDERS)):
        if None not in points and len(set(points)) == len(labels):
            return [label for _, label in sorted(zip(points, labels, strict=True))]
    return None


def grade_order(labels: Sequence[str]) -> list[str] | None:
    """Three or more labels from low to high, if all could be letter grades, such as `F`, `B-` and `A+`."""
    if len(labels) < 3 or not all(re.fullmatch(r"[A-F](\+{0,2}|[-−–])", label) for label in labels):
        return None
    return sorted(labels, key=lambda label: (-ord(label[0]), 2 * label.count("+") - len(label[1:])))


def declines(answer: str) -> bool:
    """Whether an answer says that there is none, as `I cannot rate` and a spreadsheet's `#DIV/0!` do."""
    return bool(_DECLINES.search(answer.casefold().replace("’", "'")))


def is_point(answer: str) -> bool:
    """Whether an answer is a point on one of the well-known scales."""
    return any(_plain(answer) in order for order in _ORDERS)


def is_sentiment(labels: Sequence[str]) -> bool:
    """Negative, neutral and positive have an order, but are nearly always collected as classes."""
    return sorted(map(_plain, labels)) == ["negative", "neutral", "positive"]


def _plain(label: str) -> str:
    return " ".join(re.sub(r"[-_,]", " ", label.casefold()).split())


def _degrees(labels: list[str]) -> list[int | None]:
    """Points for degrees of one quality, such as `very unlikely`, `neutral` and `somewhat likely`."""
    quality = min(
        (label.split()[-1] for label in labels if label and not _is_middle(label)), key=len, default=""
    )
    points = {f"not at all {quality}": -10, f"not {quality} at all": -10}
    for degree, strength in _DEGREES.items():
        points[f"{degree} {quality}".strip()] = strength
        points |= {f"{degree} {negation}{quality}".strip(): -strength for negation in _NEGATIONS[1:]}
    return [0 if _is_middle(label) else points.get(label) for label in labels]


def _is_middle(label: str) -> bool:
    return label == "neutral" or label.startswith("neither")
