"""Store R's estimates for the tests' models: `python tests/models/references/make.py [NAME...]`.

Needs Debian's r-cran-lmertest, r-cran-ordinal and r-cran-jsonlite. R fits the call that `Fit.formula` prints.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import crowdgauge as cg

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1]))

from seeded import CASES, REAL, study  # noqa: E402


def main(names):
    store = HERE / "r.json"
    references = json.loads(store.read_text()) if store.exists() else {}
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            if name in CASES:
                design, options = CASES[name]
                path, scale = Path(folder) / "ratings.csv", design["scale"]
                study(**design).to_csv(path, index=False)
            else:
                where, options = REAL[name]
                path, scale = HERE.parents[3] / "shared/data" / where / "ratings.csv", where.split("/")[0]
            call = cg.fit(cg.read_ratings(path, scale=scale), **options).formula
            printed = subprocess.run(
                ["Rscript", HERE / "fit.R", path, call], stdout=subprocess.PIPE, check=True
            )
        references[name] = json.loads(printed.stdout)
        lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in sorted(references.items())]
        store.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main(sys.argv[1:] or [*CASES, *REAL])
