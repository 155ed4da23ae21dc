"""Closed-form fits of complete Gaussian designs, in which every worker rates every task once."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats


@dataclass(frozen=True)
class CompleteFit:
    """REML estimates, with the leading axes of the tables they came from."""

    mean: Floats
    task_variance: Floats
    worker_variance: Floats
    residual_variance: Floats
    task_effects: Floats
    worker_effects: Floats
    deviance: Floats


def fit_complete(table: Floats) -> CompleteFit:
    """Fit tables of shape (..., tasks, workers), both at least 2, from their three mean squares.

    The restricted likelihood is a product of three chi-squares, whose expectations must not fall below the
    residual's. A mean square that does is pooled with the residual, and its variance is zero.
    """
    tasks, workers = table.shape[-2:]
    task_means = table.sum(-1) / workers
    mean = task_means.sum(-1) / tasks
    within = table - task_means[..., None]
    by_worker = within.sum(-2) / tasks
    by_task = task_means - mean[..., None]
    within -= by_worker[..., None, :]

    task_df, worker_df = tasks - 1, workers - 1
    residual_df = task_df * worker_df
    task_squares = workers * np.vecdot(by_task, by_task)
    worker_squares = tasks * np.vecdot(by_worker, by_worker)
    squares = np.vecdot(within, within).sum(-1)
    # Pooling lowers the residual exactly when it is due, so the least of the four poolings is the right one.
    residual = np.minimum(
        np.minimum(squares / residual_df, (squares + task_squares) / (residual_df + task_df)),
        np.minimum(
            (squares + worker_squares) / (residual_df + worker_df),
            (squares + task_squares + worker_squares) / (tasks * workers - 1),
        ),
    )
    task_square = np.maximum(task_squares / task_df, residual)
    worker_square = np.maximum(worker_squares / worker_df, residual)

    with np.errstate(divide="ignore", invalid="ignore"):
        deviance = (
            (tasks * workers - 1) * (1 + np.log(2 * np.pi))
            + np.log(tasks * workers)
            + task_df * np.log(task_square)
            + worker_df * np.log(worker_square)
            + residual_df * np.log(residual)
        )
        task_weight = np.fmax(1 - residual / task_square, 0)
        worker_weight = np.fmax(1 - residual / worker_square, 0)
    return CompleteFit(
        mean=mean,
        task_variance=(task_square - residual) / workers,
        worker_variance=(worker_square - residual) / tasks,
        residual_variance=residual,
        task_effects=task_weight[..., None] * by_task,
        worker_effects=worker_weight[..., None] * by_worker,
        deviance=deviance,
    )
