"""The constants of the default method."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    """`benchmarks/label_selection.py` checks these leave-one-set-out."""

    anchor: float = 0.3
    """The weight that plain vote shares keep whenever confusions are counted."""
    row_prior: float = 5.0
    """What a row of a worker's confusion matrix borrows from their overall accuracy, in answers."""
    blend: float = 0.5
    """The weight of the weighted vote in the final probability."""
    spare_votes: float = 0.5
    """Votes added to each task's tally, so that a few unanimous workers do not make a certainty."""


DEFAULTS = Settings()
