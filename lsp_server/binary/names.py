"""What a symbol says about its source function, with or without debug information."""

import ctypes
import re
from collections.abc import Iterable
from functools import cache, lru_cache
from math import prod

_TEMPLATE_NUMBER = re.compile(r"(?:L[a-z]|[<,] ?)(\d{1,9})(?=[E,>])")
_CLONE = re.compile(r"(?<=.)\.(?!omp_outlined).*")
_SIMD_CLONE = re.compile(r"_ZGV[a-zA-Z][NM](?:\d+|x)\w*?_(?=\w)")
_OUTLINED = re.compile(r"\._omp_fn\.|\.omp_outlined|\._omp_cpyfn\.")
_ENTRY_MASTER = re.compile(r"master\.\d+\.")
_MODULE_PROCEDURE = re.compile(r"__(\w+?)_MOD_(\w+)")
_STANDARD = re.compile(r"_ZZ?N?[KVR]*(?:St|Sa|Sb|Ss|Si|So|Sd|9__gnu_cxx|10__cxxabiv1)|_Z[nd][wal]")
_OPERATOR = re.compile(r"\boperator\s*(\(\)|[^\w\s(]+|new\S*?(?=\()|delete\S*?(?=\())")
_GENERATED = re.compile(
    r"_GLOBAL__|_Z\d+__static_initialization|__cxx_global_|__clang_call_terminate|_ZT[hvcWH]"
    r"|__\w+_MOD___(?:copy|final|deallocate)_|__tcf_|.*\.resolver$|\.omp[._]"
    r"|(?:_start|_init|_fini|__libc_csu_\w+|_dl_relocate_static_pie|call_weak_fn)$"
)
_QUALIFIERS = ("const", "volatile", "&", "&&")
_MAX_MANGLED = 4096  # the demangler recurses on the C stack


def parent_symbol(symbol: str) -> str:
    """The symbol without the marks of a clone, a split-off part or an outlined body."""
    return _CLONE.sub("", _ENTRY_MASTER.sub("", _SIMD_CLONE.sub("", symbol)))


def is_outlined(symbol: str) -> bool:
    """Whether this is the body of an OpenMP or OpenACC region."""
    return _OUTLINED.search(symbol) is not None


def is_cold(symbol: str) -> bool:
    return ".cold" in symbol


def is_standard_library(symbol: str) -> bool:
    return _STANDARD.match(symbol) is not None


def is_generated(symbol: str) -> bool:
    return _GENERATED.match(symbol) is not None


@lru_cache(maxsize=8192)
def source_names(symbol: str, *, fortran: bool = False) -> tuple[str, str]:
    """The unqualified and the qualified name, without parameters or template arguments."""
    symbol = parent_symbol(symbol)
    if match := _MODULE_PROCEDURE.fullmatch(symbol):
        return match[2], f"{match[1]}::{match[2]}"
    if not symbol.startswith("_Z"):
        name = symbol.removesuffix("_") if fortran else symbol
        return name, name
    name, qualified = plain_names(_demangle(symbol))
    return name or symbol, qualified or symbol


def plain_names(demangled: str) -> tuple[str, str]:
    """The same from a C++ signature."""
    text = demangled.replace("(anonymous namespace)::", "")
    text = re.sub(r"\[abi:\w+\]", "", text)
    operators = [match[0] for match in _OPERATOR.finditer(text)]
    text = _OPERATOR.sub("\0", text)
    while (shorter := re.sub(r"<[^<>]*>|\([^()]*\)", "", text)) != text:
        text = shorter
    words = [word for word in text.replace(" const::", "::").split() if word not in _QUALIFIERS]
    qualified = words[-1].replace("\0", operators[-1].strip() if operators else "") if words else ""
    return qualified.rpartition("::")[2], qualified


def chosen_instance(symbols: Iterable[str]) -> str:
    """Of a template, the one with the largest numbers: the flags must not decide."""
    return max(sorted(symbols), key=_product)


def _product(instance: str) -> int:
    """Of the numbers in a symbol, or in a name such as `step<3, true>`."""
    return prod(map(int, _TEMPLATE_NUMBER.findall(re.sub(r"\bfalse\b", "0", instance))))


def without_template_arguments(name: str) -> str:
    return name if name.startswith("operator") else name.partition("<")[0] or name


@cache
def _runtime() -> ctypes.CDLL | None:
    try:
        return ctypes.CDLL("libstdc++.so.6")
    except OSError:
        return None


def _demangle(symbol: str) -> str:
    library = _runtime()
    if library is None or len(symbol) > _MAX_MANGLED:
        return symbol
    demangle = library["__cxa_demangle"]
    demangle.restype = ctypes.c_void_p
    result = demangle(symbol.encode(errors="replace"), None, None, None)
    if not result:
        return symbol
    text = ctypes.string_at(result).decode(errors="replace")
    library.free(ctypes.c_void_p(result))
    return text


def is_internal(symbol: str) -> bool:
    """Whether this is a Fortran internal procedure, or a nested function of GNU C."""
    return re.fullmatch(r"\w+\.\d+", symbol) is not None
