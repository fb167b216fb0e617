"""One thread a process: idle BLAS threads spin, and threads change the last bits of a sum."""

ONE_THREAD = dict.fromkeys(
    (
        "OMP_NUM_THREADS",  # pyarrow's too
        "OPENBLAS_NUM_THREADS",
        "MKL_NUM_THREADS",
        "BLIS_NUM_THREADS",
        "VECLIB_MAXIMUM_THREADS",
        "NUMBA_NUM_THREADS",
        "NUMEXPR_NUM_THREADS",
        "ARROW_IO_THREADS",
    ),
    "1",
)
"""Environment variables, which the libraries read as they load."""
