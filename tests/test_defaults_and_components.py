"""Stores that a test replaces, small blocks, and the loops that gfortran makes for itself."""

from test_lost_and_invented import UNIT
from test_normal_forms import every_level_gives

CASES = {
    "a flag that a test sets": (
        "a.f90",
        """subroutine f(n,iflag,al,t)
        integer iflag(n)
        real*8 al(n),t
        do i=1,n
        iflag(i)=0
        if (al(i)<=t) iflag(i)=1
        end do
        end""",
        [UNIT],
    ),
    "a copy that is clamped": (
        "a.f90",
        """subroutine f(n,x,al,t)
        real*8 al(n),t,x(n)
        do i=1,n
        x(i)=al(i)
        if (al(i)>t) x(i)=t
        end do
        end""",
        [UNIT],
    ),
    "a default for a quotient": (
        "a.f90",
        """subroutine f(n,x,al,t)
        real*8 al(n),t,x(n)
        do i=1,n
        x(i)=0
        if (al(i)>t) x(i)=1/al(i)
        end do
        end""",
        [UNIT, UNIT],
    ),
    "a copy that is wrapped": (
        "a.f90",
        """subroutine f(n,x,a,t)
        real*8 x(n),a(n),t
        do i=1,n
        x(i)=a(i)
        if(x(i)>t) then
        x(i)=x(i)-t
        else if (x(i)<0) then
        x(i)=x(i)+t
        end if
        end do
        end""",
        [UNIT],
    ),
    "a copy with another diagonal": (
        "a.c",
        """void f(int n, double *x, double *a) {
        for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) {
            x[j*n + i] = a[j*n + i]; if (i == j) x[j*n + i] += 1; } }""",
        [([], [], [UNIT])],
    ),
    "one of three numbers": (
        "a.f90",
        """subroutine f(n,x,k)
        integer x(n),k(n)
        do i=1,n
        x(i)=0
        if (k(i)>0) then
        x(i)=1
        else if (k(i)<-3) then
        x(i)=2
        end if
        end do
        end""",
        [UNIT],
    ),
    "a small nest that clears complex numbers": (
        "a.f90",
        """subroutine f(b)
        complex*16 b(-4:4,8,-4:4,8)
        do i=1,8
        do k=-4,4
        do j=1,8
        do l=-4,4
        b(l,j,k,i)=0
        end do
        end do
        end do
        end do
        end""",
        [UNIT],
    ),
    "blanks in an array of strings": (
        "a.f90",
        """subroutine f(title)
        character*80 title(51)
        title(:)=' '
        end""",
        [],
    ),
    "records with allocatable parts": (
        "a.f90",
        """subroutine f(n,m)
        type t
         real*8, allocatable :: v(:), w(:,:)
         integer k
        end type
        type(t), allocatable :: a(:)
        allocate(a(n))
        do i=1,n
        allocate(a(i)%v(m),a(i)%w(m,3))
        do j=1,m
        a(i)%v(j)=i*j
        end do
        end do
        call g3(a)
        deallocate(a)
        end""",
        [(["strided"], [], [UNIT])],
    ),
    "an allocation with a source": (
        "a.f90",
        """subroutine f(n,x,y)
        real*8, allocatable :: z(:), w(:,:)
        allocate(z(n),source=0d0)
        allocate(w(8,n),source=1d0)
        call g4(z,w)
        end""",
        [],
    ),
    "an array that is read in an implied nest": (
        "a.f90",
        """subroutine f(n, q)
        real :: vec(3, 3), q(n), w(500)
        read(1, *) ((vec(i, j), i = 1, 3), j = 1, 3)
        do i = 1, n
        w(i) = q(i) * vec(1, 1)
        end do
        call g(w)
        end""",
        [UNIT],
    ),
    "records that the source frees itself": (
        "a.f90",
        """subroutine f(n, a)
        type t
        real(8), allocatable :: v(:)
        end type
        type(t) :: a(n)
        do i = 1, n
        deallocate(a(i)%v)
        end do
        end""",
        [(["strided"], [], [])],
    ),
    "the largest of a row": (
        "a.f90",
        """subroutine f(u,l,i)
        real*8 u(:,:)
        l=sum(maxloc(u(i,:)))
        end""",
        [(["strided"], ["max"], [])],
    ),
    "the largest of a column": (
        "a.f90",
        """subroutine f(u,l,i)
        real*8 u(:,:)
        l=sum(maxloc(u(:,i)))
        end""",
        [(["unit"], ["max"], [])],
    ),
    "a constructor with an implied loop": (
        "a.f90",
        """subroutine f(n, y)
        real(8) :: y(:)
        y = [(dble(i), i = 1, n)]
        end""",
        [UNIT],
    ),
    "local records with allocatable parts": (
        "a.f90",
        """subroutine f
        type t
        real(8), allocatable :: v(:)
        end type
        type(t) :: a(100)
        call g(a)
        end""",
        [],
    ),
    "records that are copied with their parts": (
        "a.f90",
        """subroutine f(a, b)
        type t
        real(8), allocatable :: v(:)
        end type
        type(t), allocatable :: a(:), b(:)
        a = b
        end""",
        [],
    ),
}

test_every_level_gives_the_shape = every_level_gives(CASES)
