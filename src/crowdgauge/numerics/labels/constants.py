"""The constants of the default method."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Constants:
    """`benchmarks/label_selection.py` checks these leave-one-set-out."""

    anchor: float = 0.3
    """The weight that plain vote shares keep whenever confusions are counted."""
    row_prior: float = 5.0
    """What a row of a worker's confusion matrix borrows from their overall accuracy, in answers."""
    power: float = 0.6
    """What the model's log odds are multiplied by where errors may be shared."""
    spare_votes: float = 0.25
    """Votes added to each task's tally, so that a few unanimous workers do not make a certainty."""
    tolerated: float = 0.03
    """The correlation between workers' errors at which trust in their independence has fallen to 1/e."""
    margin: float = 2.0
    """How much is added to that correlation for doubt about its estimate."""
    confusion_share: float = 0.25
    """The part of the agreement due to the crowd's steady confusions that counts as shared error."""


DEFAULTS = Constants()
