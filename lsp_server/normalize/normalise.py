"""Every function of a program gets normalised C or a named reason, whichever back end is used."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Protocol

from lsp_server.binary.program import Function, Program
from lsp_server.normalize.facts import Normalised, Refused
from lsp_server.normalize.flow.routines import TooLargeError


class Decompiler(Protocol):
    def normalise(self, function: Function) -> list[Normalised]:
        """The function, and then each kernel that the compiler inlined into it."""


def normalise_program(
    program: Program,
    decompiler: Decompiler,
    skip: Collection[str] = (),
    on_start: Callable[[Function], None] = lambda function: None,
) -> Iterator[Normalised | Refused]:
    """`skip` holds the first symbols of functions that have crashed or hung a worker."""
    seen = {_identity(function) for function in program.functions if not _is_piece(function)}
    kernels: dict[tuple[object, ...], Normalised] = {}
    for function in program.functions:
        if function.symbols[0] in skip:
            yield Refused(function, "analysing it ran past the limit on time or memory")
            continue
        on_start(function)
        results = _attempt(decompiler, function)
        own = results[0]
        # A lambda without a loop is only the body of a loop in its caller.
        is_body = function.name == "operator()" and "{lambda" in function.qualified_name
        is_piece = _is_piece(function) and isinstance(own, Normalised)
        if not (is_piece or (is_body and isinstance(own, Normalised) and not own.facts.loops)):
            seen.add(_identity(function))
            yield own
        for kernel in results[not is_piece :]:
            if isinstance(kernel, Normalised) and (key := _identity(kernel.function)) not in seen:
                rivals = kernels.get(key, kernel), kernel
                kernels[key] = max(
                    rivals, key=lambda x: (generality(x), not x.function.inlined_into)
                )
    yield from (kernel for key, kernel in kernels.items() if key not in seen)


def generality(kernel: Normalised) -> tuple[int, int, int]:
    """Each inlined copy of a kernel is specialised for its call. The least so has the most left."""
    loops = list(kernel.facts.all_loops())
    accesses = [access for loop in loops for access in loop.accesses if access.moves_data]
    return (
        len({loop.position.line if loop.position else loop.id for loop in loops}),
        -len(loops),
        len({access.position for access in accesses if access.stride == "strided"}),
    )


def _attempt(decompiler: Decompiler, function: Function) -> Sequence[Normalised | Refused]:
    try:
        return decompiler.normalise(function)
    except TooLargeError as error:
        return [Refused(function, f"{error}; split it to have it analysed")]
    except MemoryError:
        return [Refused(function, "analysing it ran past the limit on memory")]
    except Exception as error:  # one function must never cost another its result
        return [Refused(function, f"its code was not understood ({type(error).__name__})")]


def _is_piece(function: Function) -> bool:
    """Whether it has only a split-off part of its own, and the rest is in its callers."""
    return all(".part." in symbol for symbol in function.symbols)


def _identity(function: Function) -> tuple[object, ...]:
    source = function.source
    return (function.name, source.file, source.line) if source else (function.name,)
