"""Tick boxes. A response is a row of flags, one for each label; a file writes it as `a|c`."""

import numpy as np
import pandas as pd

from ..numerics.arrays import Flags, Ints, Texts
from .choice import Choice
from .scale import Labels, Responses, Scale, parameters

TICKS = ("not ticked", "ticked")
TICK_SEPARATOR = "|"


class Multi(Scale):
    noun, prompt = "multiple-answer responses", "Tick all labels that apply"
    has_votes = has_ticks = seeks_labels = True
    has_scores = has_items = has_grades = has_open_labels = scores_a_share = False
    methods, distance = (), "nominal"
    usual_crowd = parameters(**Choice.usual_crowd, tick_share=0.2)

    def texts(self, response: Responses, labels: Labels) -> Texts:
        # A blank would read back as a missing answer, and not as one with no tick.
        return tick_texts(response, labels, none=TICK_SEPARATOR)

    def votes(self, task: Ints, worker: Ints, response: Responses) -> tuple[Ints, Ints, Ints]:
        """Each option of each task is a yes-or-no question."""
        options = response.shape[1]
        box = (task[:, None] * options + np.arange(options)).ravel()
        return box, np.repeat(worker, options), response.ravel()


def tick_texts(ticks: Flags, labels: Labels, none: str = "") -> Texts:
    """Each row of flags as its ticked labels."""
    patterns, pattern = np.unique(ticks, axis=0, return_inverse=True)
    names = np.array(labels, dtype=object)
    texts = np.array([TICK_SEPARATOR.join(names[row]) or none for row in patterns], dtype=object)
    return texts[pattern.ravel()]


def tick_flags(texts: Texts, labels: Labels) -> tuple[Flags, Texts]:
    """A row of flags for each text, and the options named there that are no label."""
    options = (
        pd.Series(texts, dtype=object).dropna().str.split(TICK_SEPARATOR, regex=False).explode().str.strip()
    )
    position = pd.Index(labels, dtype=object).get_indexer(options)
    ticks = np.zeros((len(texts), len(labels)), dtype=bool)
    ticks[options.index[position >= 0], position[position >= 0]] = True
    return ticks, np.unique(options[(position < 0) & (options != "")].to_numpy())


SCALE = Multi("multi")
