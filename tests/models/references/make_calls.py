"""Store what R makes of each printed call and script: `python tests/models/references/make_calls.py [NAME...]`."""

import json
import os
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1]))

from r_cases import CASES, analysed  # noqa: E402

if __name__ == "__main__":
    store = HERE / "calls.json"
    references = json.loads(store.read_text()) if sys.argv[1:] else {}
    with tempfile.TemporaryDirectory() as root:
        folders = [Path(root, name) for name in sys.argv[1:] or CASES]
        for folder in folders:
            folder.mkdir()
            result = analysed(folder.name, folder)
            (folder / "call.R").write_text(result.formula + "\n", "utf-8")
            (folder / "model.R").write_text(result.in_r.script(), "utf-8")
        subprocess.run(
            ["Rscript", HERE / "calls.R", *folders], check=True, env=os.environ | {"LC_ALL": "C.UTF-8"}
        )
        for folder in folders:
            found = json.loads((folder / "found.json").read_bytes())
            found["script_checksum"] = zlib.crc32((folder / "model.R").read_text("utf-8").encode())
            references[folder.name] = found
    lines = [f'"{name}": {json.dumps(found)}' for name, found in references.items()]
    store.write_text("{\n" + ",\n".join(lines) + "\n}\n")
