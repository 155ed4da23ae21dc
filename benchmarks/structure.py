"""How often `analyze`'s 95% intervals hold the truth when tasks cluster, without and with the groups it finds.

python benchmarks/structure.py [studies of each kind]
"""

import sys

import numpy as np
import pandas as pd

import crowdgauge as cg

WORKERS, DEPTH, WORKER_SD = 24, 4, 0.5
# Speakers, clips from each, the SDs of speakers and of clips, and whether the ratings are cut into two values.
KINDS = [
    (4, 24, 1, 0.5, False),
    (8, 12, 1, 0.5, False),
    (20, 6, 1, 0.5, False),
    (8, 12, 0, 1, False),
    (8, 12, 1, 0.5, True),
]


def hits(rng, speakers, clips, speaker_sd, clip_sd, binary):
    tasks = speakers * clips
    task = np.repeat(np.arange(tasks), DEPTH)
    worker = np.argsort(rng.random((tasks, WORKERS)), axis=1)[:, :DEPTH].ravel()
    true = np.repeat(rng.normal(0, speaker_sd, speakers), clips) + rng.normal(0, clip_sd, tasks)
    response = true[task] + rng.normal(0, WORKER_SD, WORKERS)[worker] + rng.normal(size=len(task))
    share = (speaker_sd**2 + clip_sd**2) / (speaker_sd**2 + clip_sd**2 + WORKER_SD**2 + 1)
    if binary:
        response, share = (response > 0).astype(int), 2 / np.pi * np.arcsin(share)
    columns = {
        "task": [f"t{one:04}" for one in task],
        "worker": worker,
        "response": response,
        "x": task // clips,
    }
    ratings = cg.read_ratings(pd.DataFrame(columns))
    for groups in ([], None):
        analysis = cg.analyze(ratings, groups=groups)
        rows = (analysis.reliability[name] for name in ("icc_worker_single", "krippendorff_alpha"))
        found = [row.low <= share <= row.high for row in rows]
        mean, scores = analysis.fit.coefficients.iloc[0], analysis.fit.tasks
        held = (scores["score_low"] <= true) & (true <= scores["score_high"])
        yield [*found, mean["low"] <= 0 <= mean["high"], np.nan if binary else held.mean()]


if __name__ == "__main__":
    studies = int(sys.argv[1]) if sys.argv[1:] else 100
    print("| Simulated study | ICC | Alpha | Overall mean | Task scores |\n|---|---|---|---|---|")
    for kind in KINDS:
        rng = np.random.default_rng(2)
        shares = np.mean([list(hits(rng, *kind)) for _ in range(studies)], axis=0).T
        cells = ["" if np.isnan(off) else f"{off:.0%}, {on:.0%}" for off, on in shares]
        name = f"{kind[0]} speakers{' who do not differ' * (kind[2] == 0)}, {kind[1]} clips each"
        name += ", yes or no" * kind[4]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
