"""Time `read_ratings` on CSV files against `pandas.read_csv` reading them as text, and on data frames.

Run with `--large` to add ten million ratings, with the peak memory of reading them.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from timing import cpu_seconds, print_table  # isort: skip

import numpy as np
import pandas as pd

import crowdgauge as cg

PEAK = """
import sys, time, crowdgauge
start = time.process_time()
crowdgauge.read_ratings(sys.argv[1])
print(time.process_time() - start, *(line.split()[1] for line in open("/proc/self/status") if "VmHWM" in line))
"""


def simulated(size, tasks, workers, kind):
    generator = np.random.default_rng(0)
    responses = {
        "slider": lambda: generator.integers(0, 101, size),
        "decimals": lambda: generator.normal(size=size).round(6),
        "binary": lambda: generator.integers(0, 2, size),
        "1 to 5": lambda: generator.integers(1, 6, size),
        "words": lambda: generator.choice(["cat", "dog", "bird"], size),
    }
    task = np.array([f"task{number}" for number in range(tasks)], dtype=object)
    worker = np.array([f"W{number}" for number in range(workers)], dtype=object)
    ids = {"task": generator.choice(task, size), "worker": generator.choice(worker, size)}
    return pd.DataFrame({**ids, "response": responses[kind]()})


def files(path):
    for tasks, kind in [
        (200_000, "slider"),
        (200_000, "1 to 5"),
        (200_000, "words"),
        (200_000, "decimals"),
        (2000, "words"),
    ]:
        simulated(1_000_000, tasks, 5000, kind).to_csv(path, index=False)
        cg.read_ratings(path)
        ours = cpu_seconds(partial(cg.read_ratings, path))
        theirs = cpu_seconds(partial(pd.read_csv, path, dtype=str, keep_default_na=False))
        yield f"{tasks:,}", kind, ours, theirs, ours / theirs


def frames():
    for tasks, workers in [(25, 20), (40, 291)]:
        for kind in ("decimals", "binary", "1 to 5"):
            frame = simulated(tasks * workers, tasks, workers, kind)
            yield f"{len(frame):,}", kind, 1000 * cpu_seconds(partial(cg.read_ratings, frame), 0.3)


def large(path):
    simulated(10_000_000, 2_000_000, 50_000, "slider").to_csv(path, index=False)
    run = subprocess.run([sys.executable, "-c", PEAK, path], capture_output=True, text=True, check=True)
    seconds, kilobytes = map(float, run.stdout.split())
    yield "10,000,000", seconds, kilobytes / 1e6


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "ratings.csv")
        print_table(["Tasks", "Responses", "read_ratings (s)", "pandas.read_csv (s)", "Ratio"], files(file))
        print()
        print_table(["Rows in the frame", "Responses", "read_ratings (ms)"], frames())
        if "--large" in sys.argv:
            print()
            print_table(["Ratings", "read_ratings (s)", "Peak memory (GB)"], large(file))
