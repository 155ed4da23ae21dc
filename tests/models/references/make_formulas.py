"""Store R's estimates for the tests' formulas: `python tests/models/references/make_formulas.py [NAME...]`.

R is given each formula as a user would write it. The call that crowdgauge prints must then give the same fit.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
SHARED = HERE.parents[3] / "shared"
sys.path.insert(0, str(HERE.parents[1]))

from formula_cases import CASES, REAL, fit_case, sloped  # noqa: E402


def in_r(path, call):
    return json.loads(
        subprocess.run(["Rscript", HERE / "fit.R", path, call], stdout=subprocess.PIPE, check=True).stdout
    )


def reference(name, folder):
    if name in CASES:
        seed, scale, design, formula = CASES[name]
        sloped(seed, scale, **design).to_csv(path := folder / "ratings.csv", index=False)
    else:
        where, formula = REAL[name]
        path, scale = SHARED / "data" / where / "ratings.csv", where.split("/")[0]
    call = f"glmer({formula}, data, family = binomial)"
    if scale == "continuous":
        call = f"lmer({formula}, data)"
    elif scale == "ordinal":
        formula = formula.replace("(x || worker)", "(1 | worker) + (0 + x | worker)")
        call = f"clmm({formula}, data = transform(data, response = ordered(response)))"
    found = in_r(path, call)
    if name in CASES:
        assert abs(in_r(path, fit_case(name).formula)["deviance"] - found["deviance"]) < 1e-3, name
    return found


if __name__ == "__main__":
    store = HERE / "formulas.json"
    references = json.loads(store.read_text()) if store.exists() else {}
    for name in sys.argv[1:] or [*CASES, *REAL]:
        with tempfile.TemporaryDirectory() as folder:
            references[name] = reference(name, Path(folder))
        lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in sorted(references.items())]
        store.write_text("{\n" + ",\n".join(lines) + "\n}\n")
