"""A million ratings beside glmm, and `analyze` on awkward shapes. python benchmarks/shapes.py [million | awkward]"""

from timing import SHARED, cpu_seconds, print_table  # isort: skip

import sys
import time

import glmm
import numpy as np
import pandas as pd
from workloads import ratings_frame

import crowdgauge as cg


def million():
    for scale, method, family in (("continuous", "reml", "gaussian"), ("binary", "laplace", "binomial")):
        frame = ratings_frame(scale, 200_000, 5_000, 5)
        fit = cg.fit(cg.read_ratings(frame), method)
        ours = [cpu_seconds(lambda f=frame, m=m: cg.fit(cg.read_ratings(f), m)) for m in (method, None)]
        start = time.process_time()
        peer = glmm.fit(frame, "response ~ 1 + (1|task) + (1|worker)", family)
        spent = time.process_time() - start
        yield scale, *ours, spent, f"{spent / ours[0]:.0f}×", f"{fit.deviance + 2 * peer.loglik:+.2f}"


def awkward():
    yield "mill: 37,332 workers on 1,891 tasks", pd.read_csv(SHARED / "data/choice/mill/ratings.csv")
    for scale in ("continuous", "binary", "choice"):
        yield f"100,000 workers on 500 tasks, {scale}", ratings_frame(scale, 500, 100_000, 600, skew=0.0)
        frame = ratings_frame(scale, 100_000, 4_000, 4, skew=0.0)
        busy = frame["worker"].mask(frame.index % 2 == 0, "busy")
        yield f"One worker did half, {scale}", frame.assign(worker=busy)
        frame = ratings_frame(scale, 100_000, 3)
        island = (frame.index // 30).astype(str)
        yield f"10,000 disconnected groups, {scale}", frame.assign(worker=frame["worker"] + "g" + island)
    frame = ratings_frame("choice", 50_000, 1_000, 5)
    rng = np.random.default_rng(0)
    label = np.where(rng.random(len(frame)) < 0.7, frame.index // 5, rng.integers(500, size=len(frame))) % 500
    yield "500 classes", frame.assign(response=[f"class{n}" for n in label])


def analysed(name, frame):
    return name, f"{len(frame):,}", cpu_seconds(lambda: cg.analyze(cg.read_ratings(frame)).files())


if __name__ == "__main__":
    if "awkward" not in sys.argv:
        print_table(["Scale", "Ours, s", "Default, s", "glmm, s", "Ratio", "Deviance less glmm's"], million())
    if "million" not in sys.argv:
        print_table(["Shape", "Ratings", "CPU seconds"], (analysed(*shape) for shape in awkward()))
