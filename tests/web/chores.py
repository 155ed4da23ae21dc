"""Work for the job tests. A worker process imports it by name."""

import os
import time

from crowdgauge.errors import InputError
from crowdgauge.runner.pools import usable_cores


def process_id(progress):
    return os.getpid()


def cores(progress):
    return usable_cores(None)


def count_for_ever(progress):
    progress.begin("Counting")
    while True:
        progress(1, 4)
        time.sleep(0.01)


def hang(progress):
    progress.begin(str(os.getpid()))
    time.sleep(600)


def refuse(progress):
    raise InputError("Too few.", "tasks")


def crash(progress):
    os._exit(1)


def trip(progress):
    raise KeyError("a private detail")
