"""Sums that the vectoriser divides, and the rows that an inlined callee works on."""

import pytest
from test_lost_and_invented import UNIT, UNIT_SUM
from test_normal_forms import LEVELS, every_level_gives, shape_at

CASES = {
    "a sum of complex numbers": (
        "a.f90",
        """subroutine f(n, y, r)
          complex(8) :: y(*), r
          r = 0
          do i = 2, n - 1
            r = r + y(i)
          end do
        end""",
        [(["unit"], ["+", "+"], [])],
    ),
    "a dummy argument that three loops add to": (
        "a.f90",
        """subroutine f(n, m, a, b, x, y, z, r)
          real(8) :: a(m, *), b(m, *), x(*), y(*), z(*), r
          r = 0
          do i = 1, m
            do j = i + 1, n
              do k = 1, m
                r = r - a(k + 1, i) * ((b(k, j) + y(k)) + (z(k) * x(k - 1)))
              end do
            end do
          end do
        end""",
        [([], ["+"], [([], ["+"], [UNIT_SUM])])],
    ),
    "a sum that gets a loop of its own, beside a guarded update": (
        "a.f90",
        """subroutine f(n, m, a, b, y, z, p, r)
          integer :: p(*)
          real :: a(m, *), b(m, *), y(*), z(*), r
          r = 0
          do i = 2, n - 1
            do j = 1, i
              r = r + a(j + 1, i) * (y(j) * a(j, i))
              if (b(j, i) > 0) then
                b(i, j) = b(i, j) + z(p(i))
              end if
            end do
          end do
        end""",
        [(["indirect", "unit"], ["+"], [(["strided", "unit"], ["+"], [])])],
    ),
    "a sum that gets a loop of its own, three loops deep": (
        "a.f90",
        """subroutine f(n, m, a, b, x, y, p, r)
          integer :: p(*)
          real(8) :: a(m, *), b(m, *), x(*), y(*), r
          r = 0
          do i = 1, m
            do j = i + 1, n
              do k = j + 1, n
                r = r + y(k + 1) * a(j - 1, k)
                b(j, k) = b(j, k) + y(p(k)) * (abs(a(k + 1, i)) * x(k))
              end do
            end do
          end do
        end""",
        [([], ["+"], [([], ["+"], [(["indirect", "strided", "unit"], ["+"], [])])])],
    ),
    "a fixed difference in a sum's term is not its total": (
        "a.f90",
        """subroutine f(nx, ny, nz, u, z, o)
          real :: u(nx, ny, nz), z(nz), o(ny, nz)
          do k = 2, nz - 1
            do j = 1, ny
              o(j, k) = 0
              do i = 1, nx
                o(j, k) = o(j, k) + (u(i,j,k+1) - u(i,j,k-1)) / (z(k+1) - z(k-1)) / float(nx)
              end do
            end do
          end do
        end""",
        [(["unit"], [], [(["unit"], [], [UNIT_SUM])])],
    ),
    "the next row's address is read on each path through an epilogue": (
        "a.c",
        """void f(int n, int m, double **a, double *y) {
          for (int i = 0; i < n; i++)
            for (int j = i + 1; j < n; j++) { double s = 0, *p = a[j], *q = a[i];
              for (int k = 0; k < m - i; k++) s += q[k] * p[k];
              s *= y[i];
              for (int k = 0; k < m - i; k++) p[k] -= s * q[k]; } }""",
        [(["unit"], [], [(["unit"], [], [UNIT_SUM, UNIT])])],
    ),
    "two inlined kernels work on the same row": (
        "a.c",
        """static inline double dot(int n, const double *a, const double *b) { double s = 0;
          for (int k = 0; k < n; k++) s += a[k] * b[k];
          return s; }
        static inline void axpy(int n, double c, const double *a, double *b) {
          for (int k = 0; k < n; k++) b[k] += c * a[k]; }
        void f(int n, int m, double *a, double *r) {
          for (int i = 0; i < n; i++)
            for (int j = 0; j < i; j++) { r[i * n + j] = dot(m, a + i * m, a + j * m);
              axpy(m, -r[i * n + j], a + j * m, a + i * m); } }""",
        [([], [], [UNIT])],
    ),
    "the ends of an inlined kernel's vectors are its own": (
        "a.cpp",
        """#include <vector>
        using Row = std::vector<double>;
        using std::size_t;
        static inline double distance(const Row &a, const Row &b) { double s = 0;
          for (size_t k = 0; k < a.size(); k++) s += (a[k] - b[k]) * (a[k] - b[k]);
          return s; }
        double f(std::vector<Row> &a, std::vector<Row> &b) { double m = 0;
          for (size_t i = 0; i < a.size(); i++)
            for (size_t j = 0; j < b.size(); j++)
              m += distance(a[i], b[j]);
          return m; }""",
        [([], ["+"], [([], ["+"], [])])],
    ),
    "short texts that are compared with a blank": (
        "a.f90",
        """subroutine f(n, a)
          character(6) :: a(n)
          do i = 1, n
            if (a(i) == ' ') call g(i)
          end do
        end""",
        [UNIT],
    ),
    "a constant formula that is stored in a loop": (
        "a.f90",
        """subroutine f(n, x, y)
          real(8) :: x(n), y(n), h
          h = 4
          do i = 1, n
            x(i) = h / 6
          end do
          do i = 1, n
            y(i) = y(i) * x(i)
          end do
        end""",
        [UNIT, UNIT],
    ),
    "a test that is taken out of the inner loop is no guard of it": (
        "a.f90",
        """subroutine f(n,m,a,z,h,r)
          integer :: n,m,i,j
          real(8) :: a(m,*),z(*),h,r
          r=0
          do i=1,n
            do j=1,m
              if (z(i)>h) then
                r=r+a(j,i)
              end if
            end do
          end do
        end""",
        [(["unit"], ["+"], [UNIT_SUM])],
    ),
    "nor is a test around a column's copy": (
        "a.f90",
        """subroutine f(n, m, a, x, y, z, p)
          integer :: p(*)
          complex(8) :: a(m, *), x(*), y(*), z(*)
          do i = 1, m
            do j = 2, n - 1
              if (p(j) > 0) then
                a(j, i) = a(j, i) * (z(j - 1) + x(i + 1))
              end if
            end do
            do j = 1, m
              if (p(j) > 0) then
                do k = 1, m
                  y(k) = a(k, j)
                end do
              end if
            end do
          end do
        end""",
        [(["unit"], [], [UNIT, (["unit"], [], [UNIT])])],
    ),
    "a length that is passed by reference is no term of a sum": (
        "a.f90",
        """subroutine f(n,m,a,x,r)
          integer :: n,m,i,j
          real(8) :: a(m,*),x(m,*),r
          do i=1,n
            do j=1,m
              r=r+a(j,i)**2
              x(j,i)=0
            end do
          end do
        end""",
        [([], ["+"], [UNIT, UNIT_SUM])],
    ),
    "nor of a maximum": (
        "a.f90",
        """subroutine f(n,m,a,x,r)
          integer :: n,m,i,j
          real(8) :: a(m,*),x(*),r
          do i=1,n
            do j=1,m
              r=max(r,abs(a(j,i)))
              x(j)=0
            end do
          end do
        end""",
        [([], ["max"], [UNIT, (["unit"], ["max"], [])])],
    ),
}

test_every_level_gives_the_shape = every_level_gives(CASES)


@pytest.mark.parametrize("level", LEVELS)
def test_a_complex_dot_product_is_one_loop_that_sums(level, tmp_path):
    text = """subroutine f(n, y, z, r)
      complex(8) :: y(*), z(*), r
      r = 0
      do i = 1, n
        r = r + y(i) * z(i)
      end do
    end"""
    [(strides, sums, inner)] = shape_at(tmp_path, "a.f90", text, level)
    assert (strides, set(sums), inner) == (["unit"], {"+"}, [])
