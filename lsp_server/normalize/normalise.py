"""Every function of a program gets normalised C or a named reason, whichever back end is used."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Protocol

from lsp_server.binary.program import Function, Program
from lsp_server.normalize.facts import Normalised, Refused
from lsp_server.normalize.flow.routines import TooLargeError
from lsp_server.normalize.specialisations import combine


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
    seen = {_identity(function) for function in program.functions if not _is_partial(function)}
    copies: dict[tuple[object, ...], list[Normalised]] = {}
    for function in program.functions:
        if function.symbols[0] in skip:
            yield Refused(function, "analysing it ran past the limit on time or memory")
            continue
        on_start(function)
        results = list(_attempt(decompiler, function))
        own = results[0]
        # A lambda without a loop is only the body of a loop in its caller.
        is_body = function.name == "operator()" and "{lambda" in function.qualified_name
        if isinstance(own, Refused) or not _is_partial(function):
            if not (is_body and isinstance(own, Normalised) and not own.facts.loops):
                seen.add(_identity(function))
                yield own
            del results[0]
        elif is_body and not own.facts.loops:
            del results[0]
        for clone in function.clones if isinstance(own, Normalised) and own.compiled.loops else ():
            results += _attempt(decompiler, clone)
        for copy in results:
            if isinstance(copy, Normalised) and (key := _identity(copy.function)) not in seen:
                copies.setdefault(key, []).append(copy)
    yield from (combine(found) for key, found in copies.items() if key not in seen)


def _attempt(decompiler: Decompiler, function: Function) -> Sequence[Normalised | Refused]:
    try:
        return decompiler.normalise(function)
    except TooLargeError as error:
        return [Refused(function, f"{error}; split it to have it analysed")]
    except MemoryError:
        return [Refused(function, "analysing it ran past the limit on memory")]
    except Exception as error:  # one function must never cost another its result
        return [Refused(function, f"its code was not understood ({type(error).__name__})")]


def _is_partial(function: Function) -> bool:
    """Whether it has only a split-off part or specialised clones. More may be in its callers."""
    kinds = (".part.", ".constprop.") if function.source else (".part.",)
    return all(any(kind in symbol for kind in kinds) for symbol in function.symbols)


def _identity(function: Function) -> tuple[object, ...]:
    source = function.source
    return (function.name, source.file, source.line) if source else (function.name,)
