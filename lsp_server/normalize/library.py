"""Well-known callees. Their names are evidence; all other names are hidden from the model."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from lsp_server.binary.names import is_standard_library, source_names

Effect = Literal[
    "math", "reads", "blas", "fft", "mpi", "io", "random", "memory", "copy", "container",
    "runtime", "threads", "stop", "check", "writes", "state", "unknown",
]  # fmt: skip

FIRST_STRIDE = 40  # its place in gfortran's descriptor
LOCATION = re.compile(r"_gfortran_[ms]?(max|min)loc0_\w+")
MAX_INLINE_BYTES = 1024  # the optimiser writes a smaller block out as plain stores


@dataclass(frozen=True)
class Known:
    token: str
    """The name in normalised C."""
    effect: Effect
    integers: int | None = None
    floats: int | None = None
    """How many arguments of each kind it takes, where that is known."""
    length: int | None = None
    """Which argument says how many bytes it reads."""


_MATH = {
    "sqrt": "sqrt|cbrt", "exp": "exp|exp2|exp10|expm1", "fabs": "fabs",
    "log": "log|log2|log10|log1p", "sin": "sin|sincos", "cos": "cos",
    "tan": "a?tanh?|asinh?|acosh?|sinh|cosh", "special": "erfc?|[lt]gamma|[jy][01]",
    "round": "floor|ceil|trunc|l?l?round|l?l?rint|nearbyint|frexp|ldexp|scalbn|modf",
}  # fmt: skip
_BINARY_MATH = {
    "pow": "pow", "tan": "atan2", "sqrt": "hypot", "fmax": "fmax", "fmin": "fmin",
    "fmod": "fmod|remainder|copysign",
}  # fmt: skip
_COMPLEX_MATH = {
    "sqrt": "csqrt|cabs", "exp": "cexp", "log": "clog", "sin": "csin", "cos": "ccos", "tan": "carg",
}  # fmt: skip
_BLAS = {
    "blas1": "axpy|scal|[sd]scal|copy|swap|dot[uc]?(?:_sub)?|[cz]?nrm2|[cz]?asum|amax|rot[mg]?",
    "blas2": "(?:ge|gb|sy|sb|sp|he|hb|hp|tr|tb|tp)mv|t[rbp]sv|ger[uc]?|(?:sy|sp|he|hp)r2?",
    "blas3": "(?:ge|sy|he|tr)mm|trsm|(?:sy|he)r2?k",
    "lapack": "(?:ge|gb|gt|po|pp|pb|pt|sy|sp|he|tr|or|un)(?:tr[fsid]|tf2|sv[dx]?|ev[drx]?|qr[f2]"
    "|ls|[gm]qr|brd|hrd)|larf[gbt]?|laswp|lacpy|laset|lascl|lartg",
}
_RULES: list[tuple[str, Known]] = [
    *(
        (rf"(?:_ZGV\w+?_|__)?(?:{names})[fl]?(?:_finite)?", Known(token, "math", 0, count))
        for count, table in ((1, _MATH), (2, _BINARY_MATH))
        for token, names in table.items()
    ),
    # A single-precision complex number takes one register, and a double-precision one two.
    *((f"(?:{names})f", Known(token, "math", 0, 1)) for token, names in _COMPLEX_MATH.items()),
    *((f"(?:{names})l?", Known(token, "math", 0, 2)) for token, names in _COMPLEX_MATH.items()),
    ("fma[fl]?", Known("fma", "math", 0, 3)),
    ("cpowf", Known("pow", "math", 0, 2)),
    ("cpowl?", Known("pow", "math", 0, 4)),
    (r"__powi[sd]f2|_gfortran_pow_r\w+", Known("pow", "math", 1, 1)),
    (r"_gfortran_pow_c4_\w+", Known("pow", "math", 1, 1)),
    (r"_gfortran_pow_c\w+", Known("pow", "math", 1, 2)),
    (r"_gfortran_pow_\w+", Known("pow", "math", 2, 0)),
    (r"__(?:mul|div)[sdx]c3", Known("complex", "math", 0, 4)),
    (r"l?l?abs|__popcount\w+|__u?(?:div|mod)ti3|to(?:lower|upper)", Known("abs", "math", 1, 0)),
    (r"__ctype_\w+", Known("ctype", "math", 0, 0)),
    (r"is(?:alpha|x?digit|space|alnum|upper|lower|print|punct)", Known("ctype", "math", 1, 0)),
    (r"__errno_location|__tls_get_addr", Known("location", "math", 0, 0)),
    *(
        (rf"(?:cblas_|gsl_blas_|LAPACKE_)?i?[sdcz](?:{names})(?:_|_64_)?", Known(token, "blas"))
        for token, names in _BLAS.items()
    ),
    (r"_gfortran_matmul_\w+", Known("blas3", "blas")),
    (r"lsame_|[sd]lamch_", Known("callee", "reads")),
    (r"[sd]?fftw[fl]?_execute\w*|DftiCompute\w+", Known("fft", "fft")),
    (r"(?i:p?mpi_(?:i?all)?reduce\w*)", Known("mpi_reduce", "mpi", 0, 0)),
    (r"(?i:p?mpi_\w+)", Known("mpi", "mpi", 0, 0)),
    (
        r"s?rand(?:om)?(?:_r)?|[delmnj]rand48(?:_r)?|_gfortran_(?:a?random_\w+|i?rand)|gsl_r(?:ng|an)_\w+"
        r"|(?:unif|norm|exp)_rand|Rf_r(?:norm|unif|gamma|beta|binom|pois|exp|chisq)|[sd]lar(?:an|nv|nd)_",
        Known("random", "random", 0, 0),
    ),
    (r"(?:__)?memset(?:_chk)?", Known("memset", "copy", 3, 0)),
    (r"(?:__)?mem(?:cpy|move)(?:_chk)?", Known("memcpy", "copy", 3, 0)),
    (
        r"(?:__)?(?:v?[fd]?printf|f?puts|f?putc|putchar|fwrite|p?write|perror|gzwrite|Rprintf)"
        r"(?:_chk|_unlocked)?|_gfortran_(?:st_write|transfer_\w+_write)|H5[AD]write|nc_put_\w+",
        Known("write", "io", 0, 0),
    ),
    (
        r"(?:__isoc\d\d_)?(?:f?scanf|f?getc|getchar|fgets|fread|p?read|getline|ungetc|gzread|gzgets)"
        r"(?:_unlocked)?|_gfortran_(?:st_read|transfer_[a-z]+)|H5[AD]read|nc_get_\w+",
        Known("read", "io", 0, 0),
    ),
    (
        r"f?(?:open|close|seeko?|tello?)(?:64)?|fflush|feof|ferror|rewind|lseek|H5\w+|nc_\w+"
        r"|_gfortran_st_(?:open|close|rewind|inquire|flush|backspace|endfile)",
        Known("file", "io", 0, 0),
    ),
    (r"[mc]alloc|realloc|aligned_alloc|posix_memalign|_Zn[wa]m\w*", Known("alloc", "memory", 0, 0)),
    (r"free|_Zd[la]Pv\w*", Known("free", "memory", 0, 0)),
    (r"memcmp", Known("compare", "reads", 2, 0, length=2)),
    (r"_gfortran_compare_string", Known("compare", "reads", 4, 0, length=0)),
    (r"_gfortran_string_len_trim", Known("compare", "reads", 2, 0, length=0)),
    (
        r"str(?:n?(?:case)?cmp|n?len|r?chr|str|c?spn)|bcmp|memchr"
        r"|_gfortran_(?:string_(?:index|scan|verify)|select_string)",
        Known("compare", "reads", 2, 0),
    ),
    (r"strto\w+|ato(?:i|f|ll?)|(?:__isoc\d\d_)?sscanf|strtok\w*", Known("scan", "writes", 1, 0)),
    (
        r"(?:__)?(?:v?sn?printf|st[rp]n?cpy|strn?cat|strn?dup)(?:_chk)?"
        r"|_gfortran_(?:concat_string|string_trim|adjust[lr])",
        Known("format", "writes", 0, 0),
    ),
    (r"qsort(?:_r)?|bsearch", Known("sort", "writes", 0, 0)),
    (
        r"__stack_chk_fail|__assert_fail|_gfortran_(?:runtime|os)_error\w*|_ZSt\d+__throw_\w+"
        r"|_ZSt\d+__glibcxx_assert_fail\w+|__cxa_throw_bad_array_new_length|_Unwind_Resume"
        r"|__cxa_(?:bad_\w+|call_unexpected|begin_catch)|_ZSt9terminatev"
        r"|__clang_call_terminate",
        Known("fail", "check", 0, 0),
    ),
    (
        r"_?exit|abort|__cxa_(?:re)?throw|_?(?:sig)?longjmp|__longjmp_chk|Rf_error"
        r"|_gfortran_(?:(?:error_)?stop_\w+|abort|exit_i\d)",
        Known("stop", "stop", 0, 0),
    ),
    (r"_ZSt18_Rb_tree_(?:in|de)crement\w+", Known("tree", "reads", 1, 0)),
    (r"GOMP_\w+|GOACC_\w+|__kmpc_\w+|omp_get_\w+", Known("", "threads", 0, 0)),
    (
        r"_gfortran_(?:st_(?:write|read)_done|internal_(?:un)?pack)|__cxa_\w+|_ZNSt8ios_base4Init\w+",
        Known("", "runtime", 0, 0),
    ),
    (r"_gfortran_\w+", Known("intrinsic", "writes", 0, 0)),
]
_COMPILED = [(re.compile(pattern), known) for pattern, known in _RULES]
_STANDARD: list[tuple[re.Pattern[str], Known]] = [
    (re.compile(r"ostream|operator<<|std::(?:endl|flush)"), Known("write", "io", 0, 0)),
    (re.compile(r"istream|operator>>|getline"), Known("read", "io", 0, 0)),
    (re.compile(r"fstream|filebuf|basic_ios|ios_base"), Known("file", "io", 0, 0)),
    (re.compile(r"_distribution|_engine|generate_canonical"), Known("random", "random", 0, 0)),
    (re.compile(r"sort|_heap|nth_element|_bound|priority_queue"), Known("sort", "container", 0, 0)),
    (re.compile(r"basic_string|std::string|stringbuf"), Known("string", "container", 0, 0)),
    (
        re.compile(r"_Rb_tree|_Hashtable|map::|set::|list|deque|queue"),
        Known("tree", "container", 0, 0),
    ),
    (re.compile(r"push_back|emplace_back|_M_realloc_insert"), Known("append", "container", 0, 0)),
]
_STRING_MEMBER = re.compile(
    r"_ZNK?St7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE"
    r"(?:\d(size|length|empty|c_str|data|c?begin|c?end)Ev|(?:ix|2at)Em)"
)
_ALGORITHM = re.compile(
    r"std::(?:__)?(?:accumulate|inner_product|transform|transform_reduce|reduce|for_each|iota"
    r"|fill(?:_n)?(?:_a1?)?|copy(?:_n|_move\w*)?(?:::\w+)?|m(?:ax|in)_element|partial_sum|count_if"
    r"|swap_ranges|reverse|generate|invoke\w*)$|__gnu_cxx::__ops::"
)
_CONTAINER_MEMBER = re.compile(r"\b(?:vector|valarray|basic_string|map|set|list|deque)::[^:]+$")
_ALWAYS_CALLED = re.compile(
    r"::resize$|deque::(?:operator\[\]|at|back|front|pop_\w+)$|::(?:push|emplace|pop)_back$"
    r"|(?:stack|queue)::(?:top|front|back|pop|push|emplace)$"
    r"|basic_string::[^:]+$|shared_ptr::(?:~?(?:__)?shared_ptr|operator=)$"
)
_ACCESSOR = re.compile(
    r"\b(?:__normal_iterator|reverse_iterator|_(?:Rb_tree|List)(?:_const)?_iterator"
    r"|complex|array|span|unique_ptr)::[^:]+$"
    r"|(?:vector|valarray|basic_string)::(?:operator\[\]|at|size|empty|data|length|c_str|front|back"
    r"|c?r?begin|c?r?end)$"
    r"|^(?:std|__gnu_cxx)::(?:m(?:ax|in)|f?abs|norm|real|imag|conj|sqrt|operator[-+*/])$"
    r"|^__gnu_cxx::operator"
)


@lru_cache(maxsize=8192)
def known_callee(symbol: str) -> Known | None:
    for pattern, known in _COMPILED:
        if pattern.fullmatch(symbol):
            return known
    return standard_callee(source_names(symbol)[1]) if is_standard_library(symbol) else None


def standard_callee(qualified_name: str) -> Known:
    """What a function of the C++ standard library stands for, when it is not inlined."""
    for pattern, known in _STANDARD:
        if pattern.search(qualified_name):
            return known
    return Known("container", "container", 0, 0)


def string_member(symbol: str) -> str | None:
    """The name of a member of `std::string` that only reads its length or its address."""
    found = _STRING_MEMBER.fullmatch(symbol)
    return found and (found[1] or "at")


def is_accessor(qualified_name: str) -> bool:
    """A function of the C++ standard library that has no loop."""
    return _ACCESSOR.search(qualified_name) is not None


def is_container_member(qualified_name: str) -> bool:
    return _CONTAINER_MEMBER.search(qualified_name) is not None


def is_always_called(qualified_name: str) -> bool:
    """A member of the C++ standard library that is a call, however little of it is left."""
    return _ALWAYS_CALLED.search(qualified_name) is not None and not is_plain(qualified_name)


def is_plain(qualified_name: str) -> bool:
    """A loop in it is its caller's."""
    return is_algorithm(qualified_name) or is_accessor(qualified_name)


def is_algorithm(qualified_name: str) -> bool:
    """A loop of the C++ standard library that is as good as a loop in the caller's own body."""
    return _ALGORITHM.match(qualified_name) is not None
