"""Simulated designs, shared by the tests and by the script that fits them in R."""

import numpy as np
import pandas as pd


def study(seed, scale, tasks, workers, per_task=None, task_sd=1.0, worker_sd=0.6, skew=0.0, repeats=0.0,
          speakers=0, effect=0.0, effect_sd=0.0, slope_sd=0.0, conditions=2):  # fmt: skip
    """Simulated ratings. RandomState's streams are frozen, so the stored references stay valid."""
    rng = np.random.RandomState(seed)
    load = np.arange(1, workers + 1) ** -skew
    keys = rng.exponential(size=(tasks, workers)) / load
    worker = np.argsort(keys, axis=1)[:, : per_task or workers].ravel()
    task = np.repeat(np.arange(tasks), per_task or workers)
    again = np.flatnonzero(rng.uniform(size=len(task)) < repeats)
    task, worker = np.append(task, task[again]), np.append(worker, worker[again])
    latent = -0.4 + task_sd * rng.normal(size=tasks)[task] + worker_sd * rng.normal(size=workers)[worker]
    columns = {}
    if speakers:
        speaker, condition = task % speakers, task // speakers % conditions
        x = rng.normal(size=tasks).round(2)[task]
        latent += 0.8 * rng.normal(size=speakers)[speaker] + effect * condition
        latent += effect_sd * rng.normal(size=(speakers, conditions))[speaker, condition]
        latent += x * (0.5 + slope_sd * rng.normal(size=workers)[worker]) * (slope_sd > 0)
        columns = {
            "speaker": [f"s{s:02}" for s in speaker],
            "condition": [f"c{c}" for c in condition],
            "x": x,
        }
    if scale == "continuous":
        response = (50 + 10 * (latent + rng.normal(size=len(task)))).round(3)
    else:
        cuts = [0] if scale == "binary" else [-2.5, -1, 0.3, 2]
        response = np.searchsorted(cuts, latent + rng.logistic(size=len(task))) + (scale == "ordinal")
    ids = {"task": [f"t{t:05}" for t in task], "worker": [f"w{w:05}" for w in worker]}
    return pd.DataFrame({**ids, "response": response, **columns})


def impressions(seed, scale, tasks, workers, kept, most, impression_sd):
    """Simulated ratings with gaps. A worker rates a task up to `most` times, around an impression of their own."""
    rng = np.random.RandomState(seed)
    task, worker = np.nonzero(rng.uniform(size=(tasks, workers)) < kept)
    latent = 1.3 * rng.normal(size=tasks)[task] + 0.5 * rng.normal(size=workers)[worker]
    latent += impression_sd * rng.normal(size=len(task))
    row = np.repeat(np.arange(len(task)), rng.randint(1, most + 1, len(task)))
    response = (latent[row] + 0.5 * rng.normal(size=len(row))).round(3)
    if scale == "ordinal":
        response = np.clip(response.round(), -2, 2).astype(int) + 3
    return pd.DataFrame(
        {"task": task[row], "worker": worker[row], "response": response, "trial": range(len(row))}
    )


_UNEVEN = {
    "few_gaps": (12, 3, 0.9, 1, 0.0),
    "sparse": (80, 15, 0.25, 1, 0.5),
    "independent_repeats": (30, 5, 1.0, 3, 0.0),
    "alike_repeats": (40, 4, 0.7, 3, 1.0),
}
# The arguments of `impressions`.
UNEVEN = {
    f"{scale}_{name}": {"seed": seed, "scale": scale}
    | dict(zip(("tasks", "workers", "kept", "most", "impression_sd"), shape, strict=True))
    for scale in ("continuous", "ordinal")
    for seed, (name, shape) in enumerate(_UNEVEN.items())
}

SHAPES = {
    "complete": {"tasks": 25, "workers": 20},
    "sparse": {"tasks": 400, "workers": 40, "per_task": 3},
    "skewed": {"tasks": 300, "workers": 120, "per_task": 5, "skew": 1.0},
    "repeated": {"tasks": 30, "workers": 25, "per_task": 8, "repeats": 0.5},
    "more_workers": {"tasks": 20, "workers": 150, "per_task": 40},
    "no_worker_variance": {"tasks": 60, "workers": 15, "per_task": 5, "worker_sd": 0.0},
    "wide_tasks": {"tasks": 150, "workers": 20, "per_task": 6, "task_sd": 3.0},
}
TREATMENT = {"tasks": 160, "workers": 30, "per_task": 8, "speakers": 10, "effect": 0.5, "effect_sd": 0.5}

# A name, the arguments of `study`, and those of `fit`.
CASES = {}
for _seed, _scale in enumerate(("continuous", "binary", "ordinal")):
    _method = {"method": "reml" if _scale == "continuous" else "laplace"}
    for _offset, (_name, _shape) in enumerate(SHAPES.items()):
        CASES[f"{_scale}_{_name}"] = ({"seed": 10 * _seed + _offset, "scale": _scale, **_shape}, _method)
    _design = {"seed": 100 + _seed, "scale": _scale, **TREATMENT}
    _model = {"fixed": ["condition"], "groups": ["speaker", "speaker:condition"]}
    CASES[f"{_scale}_groups"] = (_design, _method | _model)
    if _scale != "ordinal":
        _model = {"fixed": ["condition*x"], "groups": ["speaker"], "slopes": {"worker": ["x"]}}
        CASES[f"{_scale}_slopes"] = (_design | {"slope_sd": 0.5}, _method | _model)
for _name in ("complete", "skewed", "groups"):
    _design, _model = CASES[f"continuous_{_name}"]
    CASES[f"continuous_{_name}_ml"] = (_design, _model | {"method": "ml"})

# Real data sets: the folder under data/, and the arguments of `fit`.
_CONTINUOUS = (
    "dysarthria_intelligibility dysarthria_naturalness mushra_codec snow_emotion snow_valence snow_wordsim "
    "truthfulness_s100 voice_attractiveness wmt21_da_csen"
)
REAL = {name: (f"continuous/{name}", {}) for name in _CONTINUOUS.split()} | {
    "verbagg": ("binary/verbagg", {"method": "laplace"}),
    "vot_b_p": ("binary/vot_b_p", {"method": "laplace"}),
    "insteval": ("ordinal/insteval", {"method": "reml"}),
    "dysarthria_conditions": (
        "continuous/dysarthria_intelligibility",
        {"fixed": ["condition"], "groups": ["speaker", "speaker:condition", "worker:condition"]},
    ),
    "mushra_systems": (
        "continuous/mushra_codec",
        {"fixed": ["system"], "groups": ["signal", "worker:system"]},
    ),
    "vot_slope": ("binary/vot_b_p", {"method": "laplace", "fixed": ["vot"], "slopes": {"worker": ["vot"]}}),
    "vqeg_systems": (
        "ordinal/vqeg_hd3",
        {"method": "laplace", "fixed": ["factor(system)"], "groups": ["content"]},
    ),
    "vcc2018_linear": (
        "ordinal/vcc2018",
        {"method": "reml", "fixed": ["system"], "groups": ["target_speaker"]},
    ),
}
