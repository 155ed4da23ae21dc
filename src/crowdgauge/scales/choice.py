"""One of several classes that have no order. A response is a position in the labels."""

from . import binary
from .scale import Labels, LabelScale, Scale, parameters


class Choice(LabelScale):
    noun, prompt = "single-choice answers", "Pick one label"
    seeks_labels = has_open_labels = True
    has_scores = has_grades = scores_a_share = False
    methods, distance = (), "nominal"
    # The model of Zaveri et al., with their estimates.
    usual_crowd = parameters(options=9, hard_share=0.0, alpha=7.6, beta=2.3, labels=(), training=0.0)

    def scored(self, labels: Labels) -> Scale | None:
        """Two labels are always in order."""
        return binary.SCALE if len(labels) == 2 else None


SCALE = Choice("choice")
