"""A nest has the loops of its source, whichever headers the optimiser gave them."""

import pytest
from support import build, normalised
from test_normal_forms import LEVELS, every_level_gives, shape

UNIT = (["unit"], [], [])

CASES = {
    "a partition has both its scans": (
        "a.c",
        """int f(double *key, int low, int high, double pivot) {
            for (;;) {
                while (key[++low] < pivot) ;
                while (key[--high] > pivot) ;
                if (low >= high) break;
                double kept = key[low];
                key[low] = key[high];
                key[high] = kept; }
            return low; }""",
        [([], [], [UNIT, UNIT])],
    ),
    "a partition by goto has both its scans": (
        "a.f90",
        """subroutine f(key, low, high, pivot, cut)
        real(8) :: key(*), pivot, kept
        integer :: high, cut
        i = low - 1
        j = high + 1
        10 continue
        20 continue
        j = j - 1
        if (key(j) > pivot) goto 20
        30 continue
        i = i + 1
        if (key(i) < pivot) goto 30
        if (i < j) then
          kept = key(i)
          key(i) = key(j)
          key(j) = kept
          goto 10
        end if
        cut = j
        end""",
        [([], [], [UNIT, UNIT])],
    ),
    "a search that goes on where it stopped is a loop of its own": (
        "a.c",
        """int f(int rest, int most) {
            int prime = 2;
            while (rest > 1) {
                int found = 0;
                for (int trial = prime; trial < 24; trial++)
                    if (rest % trial == 0) { found = 1; prime = trial; break; }
                if (!found) return 0;
                rest /= prime; }
            return 1; }""",
        [([], [], [([], [], [])])],
    ),
    "a vector loop that skips its masked store is one loop": (
        "a.f90",
        """subroutine f(n, m, a, least)
        real(8) :: a(n, m)
        real(8), value :: least
        do j = 1, m
          do i = 1, n
            if (abs(a(i, j)) < least) then
              a(i, j) = sign(least, a(i, j))
            end if
          end do
        end do
        end""",
        [([], [], [UNIT])],
    ),
    "the two phases of a heap sort are one loop": (
        "a.f90",
        """subroutine f(n, heap)
        real(8) :: heap(n), held
        integer :: top, last, parent, child
        top = n / 2 + 1
        last = n
        do
          if (top > 1) then
            top = top - 1
            held = heap(top)
          else
            held = heap(last)
            heap(last) = heap(1)
            last = last - 1
            if (last == 1) then
              heap(1) = held
              return
            end if
          end if
          parent = top
          child = top + top
          do while (child <= last)
            if (child < last) then
              if (heap(child) < heap(child + 1)) child = child + 1
            end if
            if (held < heap(child)) then
              heap(parent) = heap(child)
              parent = child
              child = child + child
            else if (held > heap(child)) then
              child = last + 1
            else
              heap(parent) = heap(child) + 1
              parent = child
              child = child + child
            end if
          end do
          heap(parent) = held
        end do
        end""",
        [([], [], [(["irregular"], [], [])])],
    ),
    "a loop does not take the line of an earlier one's counter": (
        "a.c",
        """double f(int n, const double *packed, const double *b, double *x) {
            int at = 1, i, j;
            double total = 0;
            for (i = 1; i <= n; ++i)
                x[i] = b[i];
            for (i = 1; i <= n; ++i) {
                double v = x[i];
                total += v * v / packed[at];
                for (j = i + 1; j <= n; ++j) {
                    ++at;
                    x[j] -= v * packed[at]; }
                ++at; }
            return total; }""",
        [UNIT, ([], ["+"], [UNIT])],
    ),
}


test_every_level_gives = every_level_gives(CASES)


@pytest.mark.parametrize("level", LEVELS)
def test_the_test_for_an_empty_row_may_lead_straight_into_the_row(tmp_path, level):
    text = """static void rows(unsigned char *p, int w, int h, int stride, int at) {
        while (h-- > 0) {
            for (int i = 0; i < w; ++i) {
                unsigned first = p[2 * i + at], second = p[2 * i + (at ^ 1)];
                unsigned weight = (second & 15) * 0x1111;
                p[2 * i + at] = ((first | first >> 4) * weight >> 16 & 0xf0)
                    | (first << 4) * weight >> 20;
                p[2 * i + (at ^ 1)] = ((second | second >> 4) * weight >> 16 & 0xf0)
                    | (second & 15);
            }
            p += stride;
        }
    }
    void g(unsigned char *p, int w, int h, int stride) { rows(p, w, h, stride, 0); }
    """
    found = normalised(build(tmp_path, "a.c", text, f"-g {level}"))["rows"]
    assert shape(found.facts.loops) == [([], [], [(["unit"], [], [])])]
