"""The mutation benchmark: makes one slip in a notebook that works, and scores what tfdebug says about it."""

import os

# The libraries read these on import. One thread keeps the numbers repeatable, and leaves no pool to break in a fork.
os.environ.update(TF_CPP_MIN_LOG_LEVEL="3", MPLBACKEND="agg", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
