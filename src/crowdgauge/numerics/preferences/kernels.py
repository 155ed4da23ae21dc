"""What each cluster of votes contributes to the scores."""

import numpy as np

from ..arrays import Floats, Ints
from ..jit import kernel

MOST_LEVERAGE = 0.9


@kernel
def cluster_sums(
    cluster: Ints,
    first: Ints,
    second: Ints,
    covariates: Floats,
    residual: Floats,
    weight: Floats,
    inverse: Floats,
    seen: Floats,
    expected: Floats,
    squares: Floats,
) -> None:
    """Add up three things over the clusters, in the last three arguments.

    `seen` gets the outer product of the cluster's score, each entry enlarged for its leverage. `expected` gets what
    that product would gain if every item's strength varied over the clusters with variance 1. `squares` gets the
    square of the cluster's information on each parameter. A matrix with one row stands for its diagonal.
    """
    size, width = inverse.shape[1], 2 + len(covariates)
    n_items, dense = size - len(covariates), len(inverse) > 1
    ends = np.zeros(cluster.max() + 2, np.int64)
    for level in cluster:
        ends[level + 1] += 1
    largest = ends.max()
    for level in range(1, len(ends)):
        ends[level] += ends[level - 1]
    order = np.empty(len(cluster), np.int32)
    for vote in range(len(cluster)):
        order[ends[cluster[vote]]] = vote
        ends[cluster[vote]] += 1

    # Each parameter's entries in the cluster form a chain, from its `head` through `following`.
    head, following = np.full(size, -1, np.int64), np.empty((largest, width), np.int64)
    columns, values = np.empty((largest, width), np.int32), np.empty((largest, width))
    weights, score = np.empty(largest), np.zeros(size)
    present, touched = np.empty(size, np.int32), np.empty(size, np.int32)
    row, in_row = np.zeros(size), np.zeros(size, np.bool_)
    start = 0
    for end in ends[:-1]:
        n_present = 0
        for at in range(end - start):
            vote = order[start + at]
            weights[at] = weight[vote]
            columns[at, 0], columns[at, 1], values[at, 0], values[at, 1] = (
                first[vote],
                second[vote],
                1.0,
                -1.0,
            )
            for k in range(2, width):
                columns[at, k], values[at, k] = n_items + k - 2, covariates[k - 2, vote]
            for k in range(width):
                column = columns[at, k]
                if head[column] < 0:
                    present[n_present], score[column] = column, 0.0
                    n_present += 1
                following[at, k], head[column] = head[column], at
                score[column] += values[at, k] * residual[vote]
        start = end

        for p in range(n_present):
            column, n_touched = present[p], 0
            at, head[column] = head[column], -1
            while at >= 0:
                own = column - n_items + 2 if column >= n_items else int(columns[at, 0] != column)
                for k in range(width):
                    other = columns[at, k]
                    if not in_row[other]:
                        touched[n_touched], row[other], in_row[other] = other, 0.0, True
                        n_touched += 1
                    row[other] += weights[at] * values[at, own] * values[at, k]
                at = following[at, own]
            absorbed, varies = 0.0, 1.0 if column < n_items else 0.0
            for a in range(n_touched):
                one = touched[a]
                in_row[one] = False
                if dense:
                    for b in range(n_touched):
                        product = row[one] * row[touched[b]]
                        absorbed += product * inverse[one, touched[b]]
                        expected[one, touched[b]] += varies * product
                else:
                    absorbed += row[one] ** 2 * inverse[0, one]
                    expected[0, one] += varies * row[one] ** 2
            squares[column] += row[column] ** 2
            score[column] /= np.sqrt(1 - min(absorbed / max(row[column], 1e-300), MOST_LEVERAGE))

        for a in range(n_present):
            one = present[a]
            if dense:
                for b in range(n_present):
                    seen[one, present[b]] += score[one] * score[present[b]]
            else:
                seen[0, one] += score[one] ** 2
