"""Pairs, rankings and best-worst: `python benchmarks/pairs.py peers|coverage|halves|held_out|speed|size`."""

from timing import SHARED, cpu_seconds, print_table  # isort: skip

import resource
import sys
import time

import numpy as np
import pandas as pd
from scipy.special import expit, log_expit

import crowdgauge as cg
from crowdgauge.numerics.preferences.orders import Orders, Votes
from crowdgauge.numerics.preferences.scores import maximise

PROMPTS = {
    "pairwise/llmfao": "prompt",
    "pairwise/mtbench": "question",
    "pairwise/light_field": "scene",
    "pairwise/sharpened_images": None,
    "pairwise/convincing_arguments": None,
    "ranking/wmt13_fr_en": "segment",
    "ranking/summary_rank": "document",
    "ranking/bws_issues": None,
}
PAIRS = [name for name in PROMPTS if name.startswith("pairwise")]


def real(name):
    scale = "ranking" if "wmt" in name else None
    ratings = cg.read_ratings(SHARED / "data" / name / "ratings.csv", scale=scale)
    return next(iter(ratings.parts.values()), ratings)


def random_votes(size, items, workers=2000):
    crowd = cg.Crowd.pairs(items=items, prompts=200, position_bias=0.2)
    frame = cg.simulate(cg.Design(size // 5, workers, 5), crowd).to_frame()
    return frame.astype(str)


def evalica_winners(frame):
    import evalica

    return frame["response"].map(
        {"left": evalica.Winner.X, "right": evalica.Winner.Y, "tie": evalica.Winner.Draw}
    )


def peers():
    import choix
    import evalica

    for name in PAIRS[:3]:
        ratings = real(name)
        frame, ours = ratings.to_frame(), cg.fit(ratings, method="bradley_terry").items["score"].sort_index()
        found = evalica.bradley_terry(
            frame.left, frame.right, evalica_winners(frame), tolerance=1e-12, limit=10**5
        )
        theirs = np.log(found.scores[ours.index])
        votes = Votes.of(Orders.unpack(ratings.response), len(ours), True)
        wins = np.zeros((len(ours),) * 2)
        np.add.at(wins, (votes.first, votes.second), votes.share)
        np.add.at(wins, (votes.second, votes.first), 1 - votes.share)
        others = theirs, choix.ilsr_pairwise_dense(wins, max_iter=1000)
        yield name, *(float(np.abs(other - other.mean() - ours).max()) for other in others)


def coverage(studies=100):
    cases = [
        ("pairs", 10, 30, (600, 40, 3), 0.5),
        ("pairs", 10, 5, (600, 40, 3), 0.5),
        ("pairs", 10, 13, (600, 5, 3), 0.7),
        ("pairs", 2, 8, (200, 20, 3), 0.5),
        ("pairs", 10, 10, (600, 40, 3), 0.0),
        ("pairs", 40, 20, (200, 20, 1), 0.5),
        ("ranking", 10, 10, (150, 30, 3), 0.5),
        ("best_worst", 10, 10, (150, 30, 3), 0.5),
    ]
    for scale, items, prompts, design, sd in cases:
        found = []
        for seed in range(studies * (4 if items == 2 else 1)):
            crowd = {"prompts": prompts, "prompt_sd": sd, "worker_sd": sd}
            equal, ahead = (
                cg.simulate(cg.Design(*design), getattr(cg.Crowd, scale)(strengths=own, **crowd), seed)
                for own in ([0] * items, [1] + [0] * (items - 1))
            )
            fits = cg.fit(equal).items, cg.fit(equal, method="bradley_terry").items
            covered = [((one.low < 0) & (one.high > 0)).mean() for one in fits]
            found.append(
                [*covered, fits[0].rank_low.max() > 1, cg.fit(ahead).items.sort_index().low.iloc[0] > 0]
            )
        yield scale, items, prompts, design[1], design[0] * design[2], sd, *np.mean(found, axis=0).tolist()


def halves(splits=10):
    """Two halves agree on an item if their scores differ by less than their intervals' joint reach."""
    for name, prompt in PROMPTS.items():
        ratings, row = real(name), [name]
        for column in ("worker", prompt):
            agree = []
            for seed in range((splits if len(ratings.labels) < 1000 else 2) if column else 0):
                codes, levels = ratings.factor(column)
                side = np.random.default_rng(seed).permutation(len(levels))[codes] % 2 == 0
                one, two = (cg.fit(ratings.select(keep)).items for keep in (side, ~side))
                both = one.join(two.add_suffix("2"), how="inner")
                gap = both.score - both.score2
                gap -= gap.groupby([both.set, both.set2]).transform("mean")
                agree.append((gap.abs() < np.hypot(both.high - both.low, both.high2 - both.low2) / 2).mean())
            row.append(float(np.mean(agree)) if agree else "")
        yield row


def held_out(draws=20):
    """Ridge has a prior SD of 1, or the SD that does best on the held-out votes themselves, which no user has."""
    sds = np.array([0.35, 0.5, 0.7, 1, 1.4, 2, 3])
    for name in PAIRS:
        ratings = real(name)
        size = len(ratings.labels)
        votes = Votes.of(Orders.unpack(ratings.response), size, True)
        for per_item in (5, 10, 20):
            losses = []
            for seed in range(draws if size < 1000 else 2):
                train = np.random.default_rng(seed).permutation(ratings.n_ratings) < per_item * size // 2
                part = ratings.select(train)
                ours = cg.fit(part).items["score"].reindex(ratings.labels, fill_value=0).to_numpy()
                seen = Votes.of(Orders.unpack(part.response), size, True)
                ridges = [maximise(seen, np.full(size, sd**-2)) for sd in sds]
                gaps, share = (
                    np.array([votes.predictor(one)[~train] for one in (ours, *ridges)]),
                    votes.share[~train],
                )
                losses.append(-(log_expit(gaps) @ share + log_expit(-gaps) @ (1 - share)) / len(share))
            mean = np.mean(losses, axis=0)
            yield (
                name,
                per_item,
                *(f"{loss:.4f}" for loss in (mean[0], mean[1:][sds == 1][0], mean[1:].min())),
            )


def speed():
    """From a frame of text. The bootstrap's time is that of 10 resamples, times 100."""
    import evalica

    frames = {"llmfao": real(PAIRS[0]).to_frame().astype(str), "simulated": random_votes(200_000, 100)}
    for name, frame in frames.items():
        winners, sides = evalica_winners(frame), frame[["left", "right", "response"]]
        jobs = [
            lambda frame=frame: cg.fit(cg.read_ratings(frame), method="bradley_terry").items,
            lambda sides=sides: cg.fit(cg.read_ratings(sides), method="bradley_terry").items,
            lambda frame=frame: evalica.bradley_terry(frame.left, frame.right, evalica_winners(frame)).scores,
            lambda frame=frame: cg.fit(cg.read_ratings(frame)).items,
        ]
        times = [(job(), cpu_seconds(job))[1] for job in jobs]
        start = time.process_time()
        evalica.bootstrap(
            evalica.bradley_terry,
            frame.left,
            frame.right,
            winners,
            n_resamples=10,
            bootstrap_method="percentile",
        )
        yield name, len(frame), *times, 100 * (time.process_time() - start)


def size():
    for votes, items in ((2_000_000, 100_000), (10_000_000, 200)):
        rng = np.random.default_rng(0)
        strengths, left = rng.normal(size=items), rng.integers(items, size=votes)
        right = (left + rng.integers(1, items, size=votes)) % items
        codes = {
            "task": np.arange(votes) // 5,
            "worker": rng.integers(20_000, size=votes),
            "left": left,
            "right": right,
        }
        frame = pd.DataFrame({name: "n" + pd.Series(values).astype(str) for name, values in codes.items()})
        won = rng.random(votes) < expit(strengths[left] - strengths[right])
        frame["response"] = pd.Series(["right", "left"]).take(won.astype(int)).array
        del codes, left, right
        start = time.process_time()
        cg.fit(cg.read_ratings(frame)).items  # noqa: B018
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        yield votes, items, time.process_time() - start, peak


TABLES = {
    peers: "Set|evalica|choix",
    coverage: "Scale|Items|Prompts|Workers|Judgements|SD|Coverage|Plain model|Any false difference|Lead of 1 found",
    halves: "Set|By worker|By prompt",
    held_out: "Set|Votes per item|crowdgauge|Ridge|Ridge, tuned in hindsight",
    speed: "Data|Votes|Plain|Plain, without ids|evalica|Default|evalica's bootstrap",
    size: "Votes|Items|Seconds|Peak GB",
}

if __name__ == "__main__":
    for table, header in TABLES.items():
        if table.__name__ in sys.argv[1:]:
            print_table(header.split("|"), table())
