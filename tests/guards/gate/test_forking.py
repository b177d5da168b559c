"""Work that is done aside gives the same result, whatever becomes of the second process."""

import subprocess
import sys

import pytest

PROGRAM = """
import os, threading
from guards.project.forking import aside

parent = os.getpid()
def work():
    if os.getpid() != parent:
        {in_copy}
    return "here" if os.getpid() == parent else "aside"
{before}
with aside(work, may_fork=True) as result:
    print(result())
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
@pytest.mark.parametrize(
    ("in_copy", "before", "place"),
    [
        ("pass", "", "aside"),
        ("raise MemoryError", "", "here"),
        ("os.kill(os.getpid(), 9)", "", "here"),
        ("pass", "threading.Thread(target=threading.Event().wait, daemon=True).start()", "here"),
    ],
)
def test_the_caller_does_what_a_copy_cannot(in_copy, before, place):
    program = PROGRAM.format(in_copy=in_copy, before=before)
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == (f"{place}\n", "")
