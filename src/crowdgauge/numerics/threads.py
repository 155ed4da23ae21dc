"""Threaded BLAS rounds differently with each number of cores, so results are computed on one thread."""

ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}
"""The environment that asks for this. It counts only if it is set before NumPy loads."""
