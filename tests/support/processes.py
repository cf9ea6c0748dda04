"""Runs a program in a process of its own."""

import os
import subprocess
import sys
from textwrap import dedent

import pytest

only_on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits")

_PRELUDE = """
import os, sys, threading, time, numpy as np, manifold_fast as mf

def cap_address_space(megabytes):
    import psutil, resource
    cap = psutil.Process().memory_info().vms + megabytes * 2**20
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
"""


def output_of(program, launcher=(), **environment):
    """What the program prints. It must end normally, and write no error."""
    command = [*launcher, sys.executable, "-c", _PRELUDE + dedent(program)]
    done = subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, timeout=300
    )
    assert (done.returncode, done.stderr) == (0, ""), (done.returncode, done.stderr[-2000:])
    return done.stdout.strip()
