"""CPU time and peak memory of `crowdgauge analyze`, from a CSV file to its output, start-up included.

python benchmarks/analysis.py [sizes in ratings...]
"""

import os
import subprocess
import sys
import tempfile
from multiprocessing import get_context
from pathlib import Path

import timing

SCALES = ("continuous", "binary", "ordinal", "choice")


def write_ratings(path, scale, size):
    from workloads import ratings_frame

    ratings_frame(scale, size // 5, size // 200, per_task=5).to_csv(path, index=False)


def measure(*arguments):
    command = [sys.executable, "-m", "crowdgauge", "analyze", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{' '.join(command)} failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6


def rows(sizes):
    for scale in SCALES:
        for size in sizes:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "ratings.csv")
                # A child inherits its parent's peak memory, so the parent must stay small.
                writer = get_context("spawn").Process(target=write_ratings, args=(path, scale, size))
                writer.start()
                writer.join()
                yield scale, f"{size:,}", *measure(path, "--out", Path(folder, "out"))


if __name__ == "__main__":
    sizes = [int(size) for size in sys.argv[1:]] or [10_000, 1_000_000, 10_000_000]
    timing.print_table(["Scale", "Ratings", "CPU seconds", "Peak GB"], rows(sizes))
