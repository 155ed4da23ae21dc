"""Store lme4's three intraclass correlations of one rating: `python tests/agreement/references/make.py`."""

import json
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1]))

from seeded import UNEVEN, impressions  # noqa: E402

PROGRAM = """
data <- read.csv(file("stdin"))
repeats <- if (anyDuplicated(data[c("task", "worker")])) "+ (1 | task:worker)"
variances <- function(terms) with(
  as.data.frame(lme4::VarCorr(lme4::lmer(paste("response ~", terms, repeats), data))), setNames(vcov, grp))
one <- variances("(1 | task)")
two <- variances("(1 | task) + (1 | worker)")
cat(one["task"] / sum(one), two["task"] / sum(two), two["task"] / (sum(two) - two["worker"]))
"""

if __name__ == "__main__":
    lines = []
    for name, design in UNEVEN.items():
        table = impressions(**design).to_csv(index=False).encode()
        printed = subprocess.check_output(["Rscript", "-e", PROGRAM], input=table)
        lines.append(f'"{name}": {json.dumps(list(map(float, printed.split())))}')
    (HERE / "lme4.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
