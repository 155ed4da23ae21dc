"""Reliability within conditions and of their means: against real split halves, and the intervals' coverage."""

from pathlib import Path

import numpy as np

import crowdgauge as cg
from crowdgauge.numerics.condition_moments import ConditionMoments

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
REAL = {
    "continuous/mushra_codec": "system",
    "continuous/dysarthria_intelligibility": "speaker",
    "continuous/wmt21_da_csen": "system",
    "ordinal/vqeg_hd3": "system",
    "ordinal/vcc2018": "system",
}
# Conditions, tasks in each, workers, workers per task, and the SD of a sentence that all conditions share.
DESIGNS = [(9, 16, 20, 10, 0), (16, 30, 3, 3, 0), (6, 20, 60, 3, 0), (2, 30, 20, 5, 0), (60, 2, 30, 4, 0)]
DESIGNS += [(8, 6, 20, 20, 1)]
STUDIES = 400


def split_half(ratings: cg.Ratings, column: str, random: np.random.Generator) -> float:
    """The correlation between two halves of the workers' means by `column`, stepped up to all workers."""
    table = ratings.to_frame().assign(response=ratings.values)
    halves = ((random.permutation(ratings.n_workers) % 2)[ratings.worker] for _ in range(50))
    means = (table.groupby([column, half], observed=True)["response"].mean().unstack() for half in halves)
    correlation = np.mean([pair.corr().iloc[0, 1] for pair in means])
    return float(2 * correlation / (1 + correlation))


def coverage(design: tuple[int, int, int, int, int], random: np.random.Generator) -> np.ndarray:
    conditions, tasks, workers, per_task, sentence_sd = design
    task = np.repeat(np.arange(conditions * tasks), per_task)
    condition, sentence = np.divmod(task, tasks)
    intervals, variances = [], []
    for _ in range(STUDIES):
        drawn = random.random((conditions * tasks, workers)).argsort()[:, :per_task].ravel()
        worker = np.unique(drawn, return_inverse=True)[1]
        noise = random.normal(0, 0.5, workers)[worker] + random.standard_t(6, len(task)) / 1.5**0.5
        noise += random.normal(0, 0.3, (conditions, workers))[condition, worker]
        within = (
            noise + random.normal(0, 0.6, len(task))[task] + random.normal(0, sentence_sd, tasks)[sentence]
        )
        values = within + random.normal(0, 0.6, conditions)[condition]
        moments = ConditionMoments(values, task, worker, condition, [sentence] * (sentence_sd > 0))
        intervals.append([moments.within(0.95), *moments.of_means(0.95)])
        variances.append([np.bincount(condition, part).var() for part in (noise, within, values)])
    of_noise, of_within, of_all = np.mean(variances, axis=0)
    spread = 0.6**2 + sentence_sd**2
    truth = [spread / (spread + 0.5**2 + 0.3**2 + 1), 1 - of_noise / of_all, 1 - of_within / of_all]
    ends = np.array(intervals)
    return np.mean((ends[:, :, 1] <= truth) & (truth <= ends[:, :, 2]), axis=0)


def main() -> None:
    random = np.random.default_rng(0)
    for name, column in REAL.items() if DATA.is_dir() else ():
        ratings = cg.read_ratings(DATA / name / "ratings.csv")
        stated = cg.reliability(ratings).by_condition.loc[column].loc["means", "estimate"]
        print(f"| {name} | {column} | {stated:.3f} | {split_half(ratings, column, random):.3f} |")
    for design in DESIGNS:
        shape = "{0} × {1} tasks, {3} of {2} workers".format(*design) + ", shared sentences" * design[4]
        print(f"| {shape} | {' | '.join(f'{share:.0%}' for share in coverage(design, random))} |")


if __name__ == "__main__":
    main()
