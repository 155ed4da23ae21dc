"""Simulated studies with correlated slopes, and the formulas that R's references hold."""

import numpy as np
import pandas as pd

import crowdgauge as cg


def sloped(seed, scale, speakers=12, times=4, workers=20, per_task=8, slope_sd=0.5, clips=2):
    """Speakers in two groups are recorded at several times. RandomState's streams are frozen."""
    rng = np.random.RandomState(seed)
    tasks = speakers * times * clips
    worker = np.argsort(rng.uniform(size=(tasks, workers)), axis=1)[:, :per_task].ravel()
    task = np.repeat(np.arange(tasks), per_task)
    speaker, time, room = task % speakers, task // speakers % times, rng.randint(3, size=len(task))
    x, group = rng.gamma(4, 0.5, len(task)).round(2), speaker % 2

    def effects(levels, size):
        draws = rng.normal(size=(levels, size))
        return (draws + 0.6 * draws[:, :1]) * [0.5, *[slope_sd] * (size - 1)]

    own, habit, clip = effects(speakers, 2)[speaker], effects(workers, 4)[worker], effects(tasks, 2)[task]
    latent = -0.5 + 0.3 * group * time - 0.2 * time + 0.3 * (x - 2) + 0.3 * room
    latent += own[:, 0] + 0.6 * own[:, 1] * time + clip[:, 0] + clip[:, 1] * (x - 2)
    latent += habit[:, 0] + habit[:, 1] * (x - 2) + habit[:, 2] * (room == 1) + habit[:, 3] * (room == 2)
    total = rng.randint(3, 12, len(task))
    response = {
        "continuous": lambda: (50 + 10 * (latent + rng.normal(size=len(task)))).round(3),
        "binary": lambda: (latent + rng.logistic(size=len(task)) > 0).astype(int),
        "ordinal": lambda: np.searchsorted([-2, -0.5, 1, 2.5], latent + rng.logistic(size=len(task))) + 1,
        "counts": lambda: rng.binomial(total, 1 / (1 + np.exp(-latent))),
    }[scale]()
    names = {"task": ("t", task), "worker": ("w", worker), "speaker": ("s", speaker)}
    ids = {name: [f"{letter}{code:05}" for code in codes] for name, (letter, codes) in names.items()}
    labels = {
        "group": np.array(["control", "Treated"])[group],
        "room": np.array(["hall", "lab", "street"])[room],
    }
    return pd.DataFrame({**ids, "response": response, **labels, "time": time, "x": x, "total": total})


GROWTH = "response ~ group * time + (1 + time | speaker) + (1 | task) + (1 | worker)"
BOTH = "response ~ x + (1 + x | task) + (1 + x | worker)"
COUNTS = "cbind(response, total - response) ~ "
SMALL = {"speakers": 8, "clips": 1, "workers": 12, "per_task": 10}  # clmm takes minutes on more.

# A name gives the seed, the scale, the rest of the design, and the formula.
CASES = {
    "growth": (1, "continuous", {}, GROWTH),
    "both sloped": (2, "continuous", {}, BOTH),
    "factor slopes": (3, "continuous", {}, "response ~ room * group + (room + x | worker) + (1 | task)"),
    "double bar": (4, "continuous", {}, "response ~ x * time + (x + time || worker) + (x || task)"),
    "slope alone": (5, "continuous", {}, "response ~ 0 + x + (0 + x | worker)"),
    "cell means": (6, "continuous", {}, "response ~ room - 1 + x:room + (0 + room | worker) + (1 | task)"),
    "nested": (
        7,
        "continuous",
        {},
        "response ~ group / factor(time) + (1 | speaker / time) + (1 | worker:room)",
    ),
    "functions": (
        8,
        "continuous",
        {},
        "log(response + 50) ~ scale(time) + log(x) + I(x^2) + (scale(x) | worker)",
    ),
    "powers": (9, "continuous", {}, "response ~ (room + factor(time) + group + x)^2 - room:x + (x | worker)"),
    "singular": (10, "continuous", {"slope_sd": 0}, BOTH),
    "singular factor": (
        11,
        "continuous",
        {"slope_sd": 0},
        "response ~ room + (room + x | worker) + (time | speaker)",
    ),
    "singular levels": (11, "continuous", {"slope_sd": 0}, "response ~ room + (room | worker) + (1 | task)"),
    "binary growth": (12, "binary", {"per_task": 14}, GROWTH),
    "binary both": (13, "binary", {"per_task": 14}, BOTH),
    "binary singular": (14, "binary", {"slope_sd": 0}, "response ~ room + (room | worker) + (x | task)"),
    "binary no intercept": (15, "binary", {}, "response ~ 0 + room + x + (x || worker) + (1 | task)"),
    "ordinal growth": (16, "ordinal", SMALL, GROWTH),
    "ordinal both": (17, "ordinal", SMALL, BOTH),
    "ordinal double bar": (18, "ordinal", SMALL, "response ~ room + x + (x || worker) + (1 | task)"),
    "counts": (19, "counts", {}, COUNTS + "group * time + (time | speaker) + (x | task) + (1 | worker)"),
    "counts dispersed": (20, "counts", {}, COUNTS + "room + (1 | task) + (1 | worker) + (1 | task:worker)"),
}

REAL = {
    "dysarthria": (
        "continuous/dysarthria_intelligibility",
        "response ~ group * condition + (condition | speaker) + (1 | task) + (1 | worker)",
    ),
    "voices": (
        "continuous/voice_attractiveness",
        "response ~ speaker_gender + (speaker_gender | worker) + (1 | task)",
    ),
    "verbagg": ("binary/verbagg", "response ~ btype + situ + mode + (mode | worker) + (1 | task)"),
    "vot": ("binary/vot_b_p", "response ~ scale(vot) + (scale(vot) | worker) + (1 | word)"),
}


def fit_case(name, shared=None):
    if name in REAL:
        folder, formula = REAL[name]
        return cg.fit(
            cg.read_ratings(shared / "data" / folder / "ratings.csv", scale=folder.split("/")[0]),
            formula=formula,
        )
    seed, scale, design, formula = CASES[name]
    ratings = cg.read_ratings(sloped(seed, scale, **design), scale=scale.replace("counts", "continuous"))
    return cg.fit(ratings, formula=formula)
