"""What the fork server of `running.command` loads once, and what each of its children runs.

Polars is left to the children, since it starts threads, which do not survive a fork.
"""

import os
import sys

import psycopg  # noqa: F401
import scipy.stats  # noqa: F401
import sklearn.ensemble  # noqa: F401
import skops.io  # noqa: F401
import sqlalchemy.dialects.postgresql  # noqa: F401

from fundpick.cli import main


def run_command(arguments, environment, folder, outputs):
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    for descriptor, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    sys.argv = ["fundpick", *arguments]
    main()
