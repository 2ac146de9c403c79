"""A function's values are freed as its analysis ends.

One cycle of references to them, as a recursive closure makes, leaves them all to the collector,
which then takes a fifth of a scan.
"""

import gc

import pytest
from support import build, normalised
from test_normal_forms import LEVELS

from lsp_server.normalize.flow.values import Node

SOURCE = """subroutine f(n, a, b, total)
    real(8) :: a(n, n), b(n), total
    do j = 1, n
      do i = 1, n - 1, 2
        a(i, j) = a(i, j) + b(i)
        a(i + 1, j) = a(i + 1, j) + b(i + 1)
      end do
      total = total + sum(a(:, j))
    end do
    end"""


def living_values():
    return sum(type(x) is Node and bool(x.loops) for x in gc.get_objects())


@pytest.mark.parametrize("level", LEVELS)
def test_no_value_waits_for_the_collector(level, tmp_path):
    path = build(tmp_path, "a.f90", SOURCE, f"-g {level}")
    gc.collect()
    gc.disable()
    try:
        before = living_values()
        assert normalised(path)["f"].facts.loops
        assert living_values() == before
    finally:
        gc.enable()
