"""Drawing and counting simulated answers, held as a row per task and a column per answer.

Rows that are shorter than the rest end in -1.
"""

import numpy as np

from .arrays import Floats, Ints
from .jit import kernel


@kernel
def draw_answers(
    worker: Ints,
    options: int,
    truth: Ints,
    task_odds: Floats,
    lure: Ints,
    pull: Floats,
    worker_odds: Floats,
    spam: Floats,
    habit: Ints,
    uniforms: Floats,
) -> Ints:
    """One uniform decides each answer: what a decision leaves of it is uniform again, and serves the next."""
    answer = np.empty(worker.shape, np.int32)
    for task in range(worker.shape[0]):
        for place in range(worker.shape[1]):
            who = worker[task, place]
            draw = uniforms[task, place]
            if spam[who] > 0:
                if draw < spam[who]:
                    at_random = min(int(draw / spam[who] * options), options - 1)
                    answer[task, place] = habit[who] if habit[who] >= 0 else at_random
                    continue
                draw = (draw - spam[who]) / (1 - spam[who])
            # Below 1 with probability 1 / (1 + odds), the chance of a wrong answer.
            draw *= 1 + task_odds[task] * worker_odds[who]
            if draw >= 1:
                answer[task, place] = truth[task]
            elif draw < pull[task]:
                answer[task, place] = lure[task]
            else:
                wrong = min(int((draw - pull[task]) / (1 - pull[task]) * (options - 1)), options - 2)
                answer[task, place] = wrong + (wrong >= truth[task])
    return answer


@kernel
def majority(answer: Ints, options: int) -> tuple[Ints, Ints]:
    """Each row's commonest answer and its lead. As rows are in random order, the first of a tie wins."""
    votes = np.zeros(options, np.int32)
    winner = np.empty(answer.shape[0], np.int32)
    lead = np.empty(answer.shape[0], np.int32)
    for task in range(answer.shape[0]):
        given = 0
        while given < answer.shape[1] and answer[task, given] >= 0:
            votes[answer[task, given]] += 1
            given += 1
        most = 0
        second = 0
        for place in range(given):
            option = answer[task, place]
            second = max(second, min(most, votes[option]))
            if votes[option] > most:
                most = votes[option]
                winner[task] = option
            votes[option] = 0
        lead[task] = most - second
    return winner, lead


@kernel
def agreement_with_others(answer: Ints, options: int) -> Floats:
    """1 where an answer is the majority of the rest of its row, 1/m where it is one of m that tie, else 0."""
    votes = np.zeros(options, np.int32)
    options_with = np.zeros(answer.shape[1] + 1, np.int32)
    credit = np.zeros(answer.shape)
    for task in range(answer.shape[0]):
        most = 0
        for place in range(answer.shape[1]):
            option = answer[task, place]
            votes[option] += 1
            options_with[votes[option]] += 1
            most = max(most, votes[option])
        # options_with[v] counts the options with v votes or more. Once its own vote is set aside, only a
        # sole leader can still be level with the rest.
        if most > 1 and options_with[most] == 1:
            for place in range(answer.shape[1]):
                if votes[answer[task, place]] == most:
                    credit[task, place] = 1 / options_with[most - 1]
        for place in range(answer.shape[1]):
            votes[answer[task, place]] = 0
            options_with[place + 1] = 0
    return credit
