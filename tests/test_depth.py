"""A long chain of values does not overflow the process's own stack."""

import subprocess
import sys

SCRIPT = """
from lsp_server.normalize.depth import allow_deep_recursion

def depth(n):
    return 1 + sum(map(depth, [n - 1])) if n else 0

allow_deep_recursion()
print(depth(40_000))
"""


def test_recursion_by_way_of_a_built_in_has_room():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "40000\n")
