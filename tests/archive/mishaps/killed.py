"""`python killed.py N ARGUMENT...` runs recall, and ends without any clean-up just before its Nth lasting change.

Counting commits, renames and deletions, rather than waiting, puts the kill inside the refresh and makes it repeatable.
"""

import itertools
import os
import runpy
import sqlite3
import sys

KILLED = 137

fatal_step = int(sys.argv.pop(1))
steps = itertools.count(1)
connect = sqlite3.connect


def step():
    if next(steps) == fatal_step:
        os._exit(KILLED)


def watched_connection(*args, **options):
    db = connect(*args, **options)
    db.set_trace_callback(lambda statement: statement.startswith(("COMMIT", "VACUUM")) and step())
    return db


sqlite3.connect = watched_connection
sys.addaudithook(lambda event, _: event in ("os.rename", "os.remove") and step())
runpy.run_module("recall", run_name="__main__")
