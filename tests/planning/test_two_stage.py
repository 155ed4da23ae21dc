"""The choice simulator against closed forms."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import betaln, comb

import crowdgauge as cg
from crowdgauge.beliefs.choices import ChoiceBelief, CrowdEDBelief, TaskDraw, WorkerDraw
from crowdgauge.planning.simulation.assignment import assign_workers
from crowdgauge.planning.simulation.trial import run_trial

EQUAL_WORKERS = CrowdEDBelief(3, 0.4, alpha=7.6e8, beta=2.3e8)


@dataclass(frozen=True)
class Uniform(ChoiceBelief):
    """Option 0 is always right, and all tasks and workers are alike."""

    options: int = 4
    right: float = 0.6
    pull: float = 0.0
    spam: float = 0.0
    habit: int = -1

    def draw_tasks(self, rng, n):
        ease = np.full(n, np.log(self.right / (1 - self.right)))
        return TaskDraw(np.zeros(n, int), ease, np.full(n, 1), np.full(n, self.pull))

    def draw_workers(self, rng, n):
        return WorkerDraw(np.zeros(n), np.full(n, self.spam), np.full(n, self.habit))


def trials(design, belief, n=1, sample=None):
    rng = np.random.default_rng(5)
    return [run_trial(design, belief, rng, sample) for _ in range(n)]


def stage_gain(design, belief, n=150):
    gains = [t.stages[1].answer_accuracy - t.stages[0].answer_accuracy for t in trials(design, belief, n)]
    return np.mean(gains), np.std(gains) / n**0.5


def chance_right(options, alpha=7.6, beta=2.3):
    """The paper's formula for easy tasks of each t, averaged over abilities by the midpoint rule."""
    w = (np.arange(2000) + 0.5) / 2000
    t = 0.5 + w[::10, None] / 2 + 0.001125
    density = np.exp((alpha - 1) * np.log(w) + (beta - 1) * np.log(1 - w) - betaln(alpha, beta))
    return (t * w / (t * w + (1 - w) / options) * density).mean(axis=1)


@pytest.mark.parametrize(
    ("options", "hard_share", "beta", "share"),
    [(9, 0, 2.3, 0.951), (9, 0, 3.3, 0.931), (3, 0, 2.3, 0.871), (3, 0.4, 2.3, 0.784), (5, 1, 2.3, 0.736)],
)
def test_share_of_right_answers(options, hard_share, beta, share):
    (trial,) = trials(cg.Design(400_000, 200_000, 3), CrowdEDBelief(options, hard_share, beta=beta))
    assert trial.answer_accuracy == pytest.approx(share, abs=0.002)


@pytest.mark.parametrize("k", [1, 2, 3, 4, 7])
def test_majority_of_two_options_is_binomial_with_fair_ties(k):
    p, right = chance_right(2)[:, None], np.arange(k + 1)
    wins = (np.sign(2 * right - k) + 1) / 2
    expected = (comb(k, right) * p**right * (1 - p) ** (k - right) @ wins).mean()
    (trial,) = trials(cg.Design(200_000, 100_000, k), CrowdEDBelief(2))
    assert trial.task_accuracy == pytest.approx(expected, abs=0.003)


@pytest.mark.parametrize(
    ("belief", "shares"),
    [
        (Uniform(right=1e-12), [0, 1 / 3, 1 / 3, 1 / 3]),
        (Uniform(pull=0.7), [0.6, 0.32, 0.04, 0.04]),
        (Uniform(right=0.7, spam=0.4), [0.52, 0.16, 0.16, 0.16]),
        (Uniform(right=0.7, spam=0.4, habit=3), [0.42, 0.06, 0.06, 0.46]),
    ],
)
def test_wrong_answers_lures_and_spam(belief, shares):
    answers = trials(cg.Design(50_000, 50, 4), belief)[0].long()[2]
    found = np.bincount(answers, minlength=4) / len(answers)
    assert found == pytest.approx(shares, abs=0.004)
    assert (found[0] == 0) == (shares[0] == 0)


@pytest.mark.parametrize("on", ["gold", "consensus"])
@pytest.mark.parametrize("rule", ["median", "few_errors", "agreement"])
def test_screening_gains_only_when_workers_differ(rule, on):
    design = cg.Design(600, 60, 3, 0.3, 5, screen_rule=rule, screen_on=on)
    gain, error = stage_gain(design, EQUAL_WORKERS)
    assert abs(gain) < 3.5 * error
    gain, error = stage_gain(design, CrowdEDBelief(3, 0.4))
    assert gain > 10 * error


def test_training_is_an_explicit_gain_in_log_odds():
    crowd = CrowdEDBelief(3, alpha=7e8, beta=3e8, training=np.log(9 / (7 / 3)))
    (trial,) = trials(cg.Design(200_000, 50, 3, 0.5), crowd)
    for stage, w in zip(trial.stages, (0.7, 0.9), strict=True):
        t = np.linspace(0.5, 1, 1001)
        assert stage.answer_accuracy == pytest.approx(np.mean(t * w / (t * w + (1 - w) / 3)), abs=0.002)


def test_too_few_passing_hires_the_next_best_and_says_so():
    design = cg.Design(400, 20, 4, 0.5, screen_rule="agreement", screen_threshold=1, assignment="balanced")
    (trial,) = trials(design, CrowdEDBelief(2, 1.0))
    hired, score = trial.screening.hired, trial.screening.correct
    assert (trial.passed.sum(), trial.shortfall) == (0, 4)
    assert score[hired].min() >= score[~hired].max()
    assert set(trial.stages[1].worker.ravel()) == set(np.flatnonzero(hired))


def test_a_cap_can_call_for_more_workers_than_passed():
    (trial,) = trials(cg.Design(500, 40, 3, 0.2, max_tasks_per_worker=35), CrowdEDBelief(3))
    assert trial.passed.sum() + trial.shortfall == 35
    assert np.bincount(trial.stages[1].worker.ravel()).max() <= 35


def test_a_sample_of_the_last_stage_keeps_the_mean():
    design, belief = cg.Design(3000, 60, 3, 0.1, 7), CrowdEDBelief(3, 0.5)
    whole, part = (np.mean([t.task_accuracy for t in trials(design, belief, 300, n)]) for n in (None, 600))
    assert part == pytest.approx(whole, abs=0.004)


@pytest.mark.parametrize("belief", [CrowdEDBelief(3, 0.5), CrowdEDBelief(3, 0.5, tick_share=0.3)])
def test_a_top_up_buys_its_answers_and_beats_fixed_overlap(belief):
    design = cg.Design(20_000, 2_000, 3, top_up=2, max_tasks_per_worker=60)
    (topped,), (fixed,) = trials(design, belief), trials(cg.Design(20_000, 2_000, 5), belief)
    task, worker, _ = topped.long()
    assert len(np.unique(task.astype(int) * 2_000 + worker)) == len(task) == design.answers
    assert np.bincount(worker).max() <= 60
    assert topped.task_accuracy > fixed.task_accuracy + 0.015


def test_several_right_answers_are_judged_option_by_option():
    (trial,) = trials(cg.Design(100_000, 50_000, 1), CrowdEDBelief(4, tick_share=0.3))
    stage = trial.stages[0]
    assert stage.truth.any(axis=1).all()
    assert stage.truth.sum(axis=1).mean() == pytest.approx(1 + 3 * 0.3, abs=0.01)
    assert (stage.answer[:, 0] == stage.truth).mean() == pytest.approx(chance_right(2).mean(), abs=0.003)
    assert trial.task_accuracy == (stage.answer[:, 0] == stage.truth).all(axis=1).mean()


@given(st.integers(1, 40), st.integers(1, 12), st.integers(0, 9), st.integers(0, 3), st.integers(0, 99))
def test_no_assignment_repeats_a_worker_or_breaks_the_cap(tasks, k, more, slack, seed):
    rng, workers = np.random.default_rng(seed), k + more
    cap = -(-tasks * k // workers) + slack
    skewed = np.append(0, rng.pareto(0.5, workers - 1))
    for kind, most, workload in (
        ("random", None, None),
        ("balanced", None, None),
        ("random", cap, None),
        ("random", cap, skewed),
        ("random", None, skewed),
    ):
        rows = assign_workers(rng, tasks, workers, k, kind, most, workload)
        loads = np.bincount(rows.ravel(), minlength=workers)
        assert [len(set(row)) for row in rows.tolist()] == [k] * tasks
        assert loads.max() <= (most or tasks)
        assert kind == "random" or np.ptp(loads) <= 1


def test_random_assignment_makes_every_team_equally_likely():
    rows = np.sort(assign_workers(np.random.default_rng(0), 100_000, 5, 3))
    for team in combinations(range(5), 3):
        assert (rows == team).all(axis=1).mean() == pytest.approx(0.1, abs=0.004)


def test_loads_follow_the_workload_in_every_column():
    workload = np.arange(1.0, 11)
    rows = assign_workers(np.random.default_rng(0), 50_000, 10, 3, workload=workload)
    for column in rows.T:
        assert np.bincount(column) / 50_000 == pytest.approx(workload / 55, abs=0.006)
