"""Writes complete_binary_lme4.json: simulated tables and lme4's fits of them. Needs Rscript with lme4."""

import json
import subprocess
from pathlib import Path

import numpy as np

from crowdgauge.beliefs.ratings import scenario

FIT = """
d <- read.table(file("stdin"), col.names = c("task", "worker", "y"))
m <- lme4::glmer(y ~ (1 | task) + (1 | worker), d, binomial, control = lme4::glmerControl(tolPwrss = 1e-12))
sds <- lme4::getME(m, "theta")[c("task.(Intercept)", "worker.(Intercept)")]
effects <- lme4::ranef(m)
cat(sprintf("%.6f", c(lme4::fixef(m), sds, -2 * logLik(m), effects$task[1, 1], effects$worker[1, 1])))
"""
DESIGNS = [
    ("wbtl", 25, 20),
    ("wbtl", 60, 3),
    ("wbtm", 10, 40),
    ("wbth", 10, 10),
    ("wbth", 25, 6),
    ("wbwl", 4, 25),
    ("wbwl", 10, 5),
    ("wbwh", 25, 10),
    ("wbwh", 10, 30),
    ("wbwh", 50, 5),
]

if __name__ == "__main__":
    generator, lines = np.random.default_rng(0), []
    for name, tasks, workers in DESIGNS:
        task_effects, worker_effects = scenario(name).draw_effects(tasks, workers, generator)
        table = scenario(name).draw_responses(task_effects[:, None] + worker_effects, generator)
        rows = "".join(f"{i} {j} {y}\n" for (i, j), y in np.ndenumerate(table))
        fitted = subprocess.run(
            ["Rscript", "-e", FIT], input=rows, capture_output=True, text=True, check=True
        )
        text = " ".join("".join(map(str, row)) for row in table)
        lines.append(json.dumps({"lme4": [float(word) for word in fitted.stdout.split()], "table": text}))
    Path(__file__).with_suffix(".json").write_text("[\n" + ",\n".join(lines) + "\n]\n")
