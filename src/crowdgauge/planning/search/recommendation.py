"""Picks the recommendation from each strategy's best design. The simplest wins unless clearly beaten."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from . import thresholds
from .goal import Candidate, Goal
from .series import Assessor, Series, clear_lead


@dataclass(frozen=True)
class Recommendation:
    aim: Goal
    """The goal that was pursued, which may fall short of the one that was asked."""
    best: dict[str, Candidate]
    """Each strategy's best for the aim, if it has one."""
    sources: dict[str, Series]
    """The series that each came from."""

    def winner(self, assessor: Assessor) -> Candidate:
        fixed = self.best.get("fixed")
        rivals = [one for one in self.best.values() if one is not fixed and self._beats(one, assessor)]
        if not rivals:
            return self.best["fixed"]
        if self.aim.target is None:
            bar = max((one.quality for one in rivals), key=self.aim.merit)
            rivals = [one for one in rivals if self.aim.matches(one.quality, bar)]
        return min(rivals, key=lambda one: (one.cost, -self.aim.merit(one.quality)))

    def _beats(self, rival: Candidate, assessor: Assessor) -> bool:
        if (fixed := self.best.get("fixed")) is None:
            return True
        if rival.design.strategy == "screening" and not assessor.gain(rival).pays:
            return False
        saves = rival.cost <= (1 - thresholds.WORTHWHILE_SAVING) * fixed.cost
        if self.aim.target is not None:
            return saves
        lead = rival.quality.mean - fixed.quality.mean
        return lead >= 0 if saves else lead > clear_lead(rival)


def recommend(series: Sequence[Series], aims: Iterable[Goal], strategy: str = "any") -> Recommendation | None:
    """The outcome for the first of `aims` that a design of that strategy can serve."""
    for aim in aims:
        found = Recommendation(aim, {}, {})
        for one in filter(lambda one: one.designs, series):
            candidate, held = one.best(aim), found.best.get(one.strategy)
            if candidate and (held is None or aim.prefers(candidate, held)):
                found.best[one.strategy], found.sources[one.strategy] = candidate, one
        if found.best and strategy in ("any", *found.best):
            return found
    return None
