"""Threaded BLAS rounds differently with each number of cores, so results are computed on one thread."""

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
"""The environment that asks for this (VECLIB is Accelerate, on macOS). It counts only if set before NumPy loads."""
