"""What a function keeps outside its registers and locals is followed too."""

from test_lost_and_invented import UNIT
from test_normal_forms import every_level_gives

CASES = {
    "a bound on the stack that one path sets keeps its other value": (
        "a.c",
        """void f(int a, int b, int c, int d, int e, double *x, int n) {
            if (a) n = 1;
            for (int i = 0; i < n; i++)
                x[i] *= 3; }""",
        [UNIT],
    ),
    "a thread's variables are not one": (
        "a.c",
        """static __thread int first, last;
        void set(int a, int b) { first = a; last = b; }
        void f(double *x) {
            for (int i = first; i < last; i++)
                x[i] *= 3; }""",
        [UNIT],
    ),
    "a callee may change a global that was saved before it": (
        "a.c",
        """int size; void grow(void);
        void f(double *x) { int old = size;
            grow();
            for (int i = old; i < size; i++)
                x[i] *= 3; }""",
        [UNIT],
    ),
    "a store with a subscript may change a value that was just stored": (
        "a.c",
        """void f(int n, int k, int *seen, double *x) {
            seen[0] = 0;
            seen[k] = 1;
            if (seen[0])
                for (int i = 0; i < n; i++)
                    x[i] *= 3; }""",
        [UNIT],
    ),
    "a search stays if its result is already where a call wants it": (
        "a.c",
        """void use(int, int);
        void f(int a, int n) {
            while (n & 1)
                n = n * 5 >> 1;
            use(a, n); }""",
        [([], [], [])],
    ),
    "a flag is no reduction, however it is set": (
        "a.c",
        """int f(int n, const int *k, const int *m) { int low = 0, high = 0;
            for (int i = 0; i < n; i++) {
                low |= k[i] < 0;
                if (m[i] > 9) high = 1; }
            return low + high; }""",
        [UNIT],
    ),
    "bits that are gathered are a reduction": (
        "a.c",
        """int f(int n, const int *k) { int bits = 0;
            for (int i = 0; i < n; i++)
                bits |= k[i];
            return bits; }""",
        [(["unit"], ["|"], [])],
    ),
    "a maximum that nothing reads goes": (
        "a.f90",
        """subroutine f(n, x)
          real(8) :: x(n), top
          top = 0
          do i = 1, n
            x(i) = 3 * x(i)
            if (x(i) > top) top = x(i)
          end do
        end""",
        [UNIT],
    ),
    "a loop in which nothing varies goes": (
        "a.f90",
        """function f(x)
          real(8) :: f, x, a, b, c, eps
          a = 4d0 / 3d0
      10  b = a - 1
          c = b + b + b
          eps = abs(c - 1)
          if (eps == 0) go to 10
          f = eps * abs(x)
        end""",
        [],
    ),
    "a counter's steps need not be multiples of each other": (
        "a.c",
        """void use(int);
        void f(int n, const int *k) { int i = 0;
            while (i < n) {
                if (k[i] > 0) { use(1); i += 3; }
                else i += 2; } }""",
        [(["strided"], [], [])],
    ),
    "the subscript of bytes is not their array": (
        "a.c",
        """void f(long w, long h, unsigned char *to, const unsigned char *from) {
            for (long j = 1; j < h; j++)
                for (long i = 0; i < w; i++)
                    to[j * w + i] = from[i + w] ^ from[j * w + i]; }""",
        [([], [], [UNIT])],
    ),
}


test_every_level_gives = every_level_gives(CASES)
