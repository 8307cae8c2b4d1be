"""The tests run side by side, so the libraries' own threads would only compete. These must be set before they load."""

import os

for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "POLARS_MAX_THREADS", "LOKY_MAX_CPU_COUNT"):
    os.environ.setdefault(name, "1")
