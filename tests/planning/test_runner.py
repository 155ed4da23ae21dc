import json
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdgauge import CrowdgaugeError, NotEstimableError
from crowdgauge.runner import run as runner
from crowdgauge.runner.run import Execution, Replicates, each, run

ONE_CORE = Execution(cores=1)


def make_step():
    """Local, so that workers get it by value and need not import this file."""

    def replicate(sd, generator):
        if generator.random() < 0.2:
            raise NotEstimableError("Too few ratings.")
        return 1e9 + sd * generator.standard_normal(), generator.integers(10, dtype=np.int32)

    return each(replicate, 2)


def assert_identical(first, second):
    for name in ("mean", "sd", "n", "failed", "values"):
        np.testing.assert_array_equal(getattr(first, name), getattr(second, name))
    assert first.reasons == second.reasons


def stop_after(replicates):
    def progress(done, total):
        if done >= replicates:
            raise KeyboardInterrupt

    return progress


def test_summaries_are_those_of_the_replicates_that_succeeded():
    outcome = run(make_step(), [1.0, 3.0], 2000, keep=True)
    np.testing.assert_allclose(outcome.mean, np.nanmean(outcome.values, axis=1), rtol=1e-14)
    np.testing.assert_allclose(outcome.sd, np.nanstd(outcome.values, axis=1, ddof=1), rtol=1e-9)
    assert outcome.failed == pytest.approx([400, 400], abs=60)
    assert outcome.reasons[1] == {"Too few ratings.": outcome.failed[1]}
    assert (outcome.n[:, 0] + outcome.failed == 2000).all()
    spread = outcome.range(case=1)
    assert spread.high - spread.low == pytest.approx(2 * 1.645 * 3, rel=0.08)
    assert spread.error == pytest.approx(3 / 40, rel=0.08)


def test_streams_are_independent_between_replicates_cases_and_seeds():
    step = each(lambda case, generator: generator.standard_normal(2), 2)
    first, second = (run(step, "ab", 4000, seed=seed, keep=True).values for seed in (0, 1))
    series = np.hstack([first[0], np.roll(first[0], 1, axis=0), first[1], second[0]])
    assert np.abs(np.corrcoef(series.T) - np.eye(8)).max() < 4 / np.sqrt(4000)


@given(st.integers(1, 60), st.integers(0, 2**70))
def test_batching_changes_nothing(most, seed):
    expected = run(make_step(), [1, 2, 3], 37, seed=seed, keep=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runner, "_CHUNK_REPLICATES", most)
        assert_identical(run(make_step(), [1, 2, 3], 37, seed=seed, keep=True), expected)


def test_a_case_gives_the_same_in_any_grid():
    np.testing.assert_array_equal(run(make_step(), [2], 50).mean[0], run(make_step(), [5, 2], 50).mean[1])


def test_cases_with_one_name_share_their_random_numbers():
    outcome = run(make_step(), [1, 2], 50, stream=lambda case: "")
    assert outcome.sd[1, 0] == pytest.approx(2 * outcome.sd[0, 0])


def test_a_batch_can_be_read_twice():
    batch = Replicates(7, range(3, 6))
    assert [generator.random() for generator in batch] == [generator.random() for generator in batch]


def test_no_figure_when_every_replicate_fails():
    def replicate(case, generator):
        raise NotEstimableError("Nobody passed the screening.")

    outcome = run(each(replicate, 1), [0], 20, keep=True)
    assert np.isnan(outcome.mean).all()
    with pytest.raises(NotEstimableError, match=r"All 20 .* Nobody passed"):
        outcome.range()


def test_memory_does_not_grow_with_replicates():
    def peak(replicates):
        tracemalloc.start()
        run(lambda case, batch: np.ones((len(batch), 4)), [0], replicates, execution=ONE_CORE)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(200_000) < 1.5 * peak(10_000)


def test_an_interrupted_run_resumes_where_it_stopped(tmp_path):
    execution = Execution(cores=1, checkpoint=tmp_path / "run.npz")
    with pytest.raises(KeyboardInterrupt):
        run(make_step(), [1, 2, 3], 200, keep=True, execution=execution, progress=stop_after(250))
    seen = []
    resumed = run(
        make_step(),
        [1, 2, 3],
        200,
        keep=True,
        execution=execution,
        progress=lambda done, _: seen.append(done),
    )
    assert seen[0] > 250
    assert_identical(resumed, run(make_step(), [1, 2, 3], 200, keep=True))


def test_a_file_that_is_not_this_runs_checkpoint_is_refused_and_kept(tmp_path):
    path = tmp_path / "run.npz"
    execution = Execution(checkpoint=path)

    def refused(message, seed=0):
        before = path.read_bytes()
        with pytest.raises(CrowdgaugeError, match=message):
            run(make_step(), [1], 5, seed=seed, execution=execution)
        assert path.read_bytes() == before

    run(make_step(), [1], 5, execution=execution)
    refused("other settings", seed=1)
    path.write_bytes(path.read_bytes()[:300])
    refused("not a readable checkpoint")
    np.savez(path, head=json.dumps({"format": 99}))
    refused("format 99")
    path.write_text("task,worker,response\n")
    refused("not a readable checkpoint")


@pytest.mark.parametrize(
    "options",
    [
        {"replicates": 0},
        {"replicates": float("nan")},
        {"replicates": 10**12},
        {"seed": -1},
        {"execution": Execution(cores=0)},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(CrowdgaugeError):
        run(make_step(), [1], **{"replicates": 5, **options})


UNGUARDED_SCRIPT = """
import os
from crowdgauge.runner import run as runner

print("started")
runner._WORTH_A_POOL_SECONDS, runner.usable_cores = 0, lambda cores: cores
step = runner.each(lambda case, generator: (generator.normal(), os.getpid()), 2)
one, two = (runner.run(step, [1, 2], 5000, execution=runner.Execution(cores)) for cores in (1, 2))
print((one.mean[:, 0] == two.mean[:, 0]).all(), one.mean[1, 1] != two.mean[1, 1])

parent = os.getpid()
fatal = runner.each(lambda case, generator: os.getpid() == parent or os._exit(1), 1)
try:
    runner.run(fatal, [1], 5000, execution=runner.Execution(2))
except ChildProcessError:
    print("died")
"""


def test_two_cores_from_an_unguarded_script_give_the_same_and_report_a_death(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(UNGUARDED_SCRIPT)
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120, check=True)
    assert done.stdout.split() == ["started", "True", "True", "died"]


def test_a_cluster_gives_the_same_although_a_worker_is_killed(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(runner, "_CHUNK_REPLICATES", 40)
    marker, plain = tmp_path / "killed", make_step()

    def fatal_once(case, batch):
        import os
        import signal

        if case == 2 and 100 in batch.replicates and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return plain(case, batch)

    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, silence_logs=50
    ) as cluster:
        expected = run(plain, [1, 2, 3], 300, keep=True, execution=ONE_CORE)
        by_address = Execution(cluster=cluster.scheduler_address)
        assert_identical(run(fatal_once, [1, 2, 3], 300, keep=True, execution=by_address), expected)
        assert marker.exists()
        with distributed.Client(cluster) as client:
            by_client = Execution(cluster=client)
            assert_identical(run(plain, [1, 2, 3], 300, keep=True, execution=by_client), expected)
            assert client.status == "running"
