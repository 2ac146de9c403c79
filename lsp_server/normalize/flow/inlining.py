"""Splices callees into a function's graph, so that it is the same whatever the compiler inlined.

Inlined are the pieces of the function itself (split-off parts, parallel regions, its lambdas),
small callees without loops, and the standard library's accessors and simple algorithms. A user's
callee with a loop stays a call, as a kernel in its own right, unless the loop is short and fixed.
"""

import re
from collections.abc import Callable, Mapping

from lsp_server.binary.image import Symbol
from lsp_server.binary.names import is_outlined, is_standard_library, parent_symbol, source_names
from lsp_server.binary.program import Function, Inline
from lsp_server.normalize.flow.blocks import Block, Code, RawBlock, Routine
from lsp_server.normalize.flow.callers import Callers
from lsp_server.normalize.flow.routines import Routines, TooLargeError
from lsp_server.normalize.library import (
    MAX_INLINE_BYTES,
    is_algorithm,
    is_always_called,
    is_plain,
    known_callee,
)
from lsp_server.normalize.lift.instruction import Instruction, Template

MAX_INSTRUCTIONS = 60_000
_MAX_HELPER = 450
_MAX_OPTIMISED_HELPER = 200  # about the same source
_FEW_LINES = 160
_ROOM = 5  # times as many instructions for a helper of few lines
_MAX_ACCESSOR = 400
_MAX_DEPTH = 12
_MAX_THUNK = 2
_OWN_SHARE = 0.8
_MAX_HELPER_GROWTH = 12_000
_MAX_GROWTH_IN_LOOPS = 36_000
_HOST_BYTES = 16 << 10
_PIECE_BYTES = 256 << 10
_VARIANT = re.compile(r"([CD])[12](?=[EI])")

Targets = Mapping[tuple[int, int | None], int]
"""Where calls through pointers go, by their addresses and those of the calls around them."""


class Inliner:
    def __init__(
        self,
        routines: Routines,
        callers: Callers,
        flatten: Callable[[Routine, Instruction | None], Routine | None],
        functions: Mapping[int, Function],
        *,
        optimised: bool,
        folded: bool,
    ) -> None:
        """`flatten` unrolls a routine's loops, if they are all short after an instruction.

        `functions` has those of the program, by address.
        """
        self.borrowed: dict[int, tuple[Inline, ...]] = {}
        """Those of the callees that were spliced."""
        self._functions = functions
        self.routines = routines
        self._callers = callers
        self._flatten = flatten
        self._optimised = optimised
        self._folded = folded
        self._max_helper = _MAX_OPTIMISED_HELPER if optimised else _MAX_HELPER
        self._plain_size: dict[int, int | None] = {}
        self._grown = 0
        self._is_in_loop = False
        """The call of the function's own that is being spliced."""
        self._targets: Targets = {}

    def expand(self, routine: Routine, targets: Targets) -> tuple[Block, Block]:
        """The entry and the exit of the function's graph."""
        self._grown, self._is_in_loop, self._targets = 0, False, targets
        exit_block = Block(ending="return")
        entry = self._splice(routine, exit_block, None, (routine.symbol,))
        return Block(successors=[entry]), exit_block

    def _splice(
        self, routine: Routine, after: Block, anchor: int | None, stack: tuple[Symbol, ...]
    ) -> Block:
        self._grown += routine.size
        if self._grown > MAX_INSTRUCTIONS:
            raise TooLargeError(f"it has over {MAX_INSTRUCTIONS:,} instructions, the limit")
        copies = {
            start: Block(
                raw.code,
                raw.ending,
                callee=raw.callee,
                anchor=anchor,
                leaves_frame=raw.leaves_frame,
            )
            for start, raw in routine.blocks.items()
        }
        spans = _loop_spans(routine) if anchor is None else []
        for start, raw in routine.blocks.items():
            block = copies[start]
            block.successors = [copies[successor] for successor in raw.successors]
            if raw.ending == "return":
                block.ending, block.successors = "next", [after]
            elif raw.ending == "call" and raw.returns:
                block.successors = block.successors or [after]
                if raw.code and not raw.callee:
                    block.callee = self._targets.get((raw.code[-1][0], anchor))
                if anchor is None and self._grown > _MAX_HELPER_GROWTH // 2:
                    self._is_in_loop = any(start in span for span in spans)
                self._inline(block, raw, stack)
                block.arity = self.routines.arity(block.callee) if block.callee else None
                if self._optimised and block.callee:
                    block.spares = self.routines.spared_by(block.callee)
        return copies[routine.symbol.address]

    def _inline(self, block: Block, raw: RawBlock, stack: tuple[Symbol, ...]) -> None:
        callee = self.routines.small(raw.outlined, _PIECE_BYTES) or self._choose(
            block.callee, raw, stack
        )
        if callee is None or callee.symbol in stack or not block.code:
            return
        at = block.code[-1][0]
        convention = self.routines.convention
        writes = self._fork_arguments(raw) if raw.outlined else []
        # A tail call finds the return address already pushed.
        pushed = convention.return_address_bytes if raw.successors else 0
        if raw.outlined and len(writes) > 1:
            pushed -= 8  # the first argument on the stack has moved into a register
        stack_pointer = ("reg", convention.stack)
        writes.append((convention.stack, ("add", stack_pointer, ("int", -pushed))))
        leave = Instruction(
            0, "leave", ((convention.stack, ("add", stack_pointer, ("int", pushed))),)
        )
        after = Block(
            [(at, leave)], "next", block.successors, anchor=block.anchor, leaves_frame=True
        )
        own = is_outlined(callee.symbol.name) or _is_one_function(callee.symbol.name, stack[0].name)
        if not own and (declared := self._functions.get(callee.symbol.address)):
            self.borrowed[callee.symbol.address] = declared.inlines
        anchor = block.anchor if own or block.anchor is not None else at
        block.code = [*block.code, (at, Instruction(0, "enter", tuple(writes)))]
        block.ending, block.callee, block.enters = "next", None, callee.symbol.name
        block.successors = [self._splice(callee, after, anchor, (*stack, callee.symbol))]

    def _fork_arguments(self, raw: RawBlock) -> list[tuple[int, Template]]:
        """Moves the arguments of a runtime call to where its outlined body expects them."""
        convention = self.routines.convention
        registers = convention.arguments
        name = self.routines.image.callee(raw.callee or 0) or ""
        if not name.startswith("__kmpc"):
            data = 3 if name.startswith(("GOACC", "GOMP_target")) else 1
            return [(registers[0], ("reg", registers[data]))]
        on_stack = ("load", ("reg", convention.stack), 8)
        shifted: list[Template] = [*(("reg", register) for register in registers[3:]), on_stack]
        return list(zip(registers[2:], shifted, strict=True))

    def _only_jumps(self, symbol: Symbol) -> bool:
        routine = self.routines.at(symbol.address)
        return routine is not None and routine.size <= _MAX_THUNK

    def _choose(
        self, address: int | None, call: RawBlock, stack: tuple[Symbol, ...]
    ) -> Routine | None:
        name = self.routines.image.callee(address) if address else None
        if address is None or name is None or len(stack) > _MAX_DEPTH:
            return None
        function = parent_symbol(stack[0].name)
        is_part = is_outlined(name) or name.startswith("master.")
        is_twin = self._folded and not stack[1:] and self._only_jumps(stack[0])
        if is_part or is_twin or (".part." in name and _is_one_function(name, function)):
            return self.routines.small(address, _PIECE_BYTES)
        if self._grown > (_MAX_GROWTH_IN_LOOPS if self._is_in_loop else _MAX_HELPER_GROWTH):
            return None
        standard = is_standard_library(name)
        # A function of the user's may have the name of one in BLAS.
        if (known := known_callee(name)) and not standard and known.effect != "blas":
            return None
        if standard and is_algorithm(source_names(name)[1]):
            return self.routines.small(address)
        if not standard and _has_lambda_of(name, function):
            return self.routines.small(address, _PIECE_BYTES)
        if not standard:
            return self._helper(address, call, stack[-1])
        callee = None if is_always_called(source_names(name)[1]) else self.routines.small(address)
        is_small = callee and (self._accessor_size(callee) or 1e9) <= _MAX_ACCESSOR
        return callee if is_small else None

    def _helper(self, address: int, call: RawBlock, caller: Symbol) -> Routine | None:
        """It is judged by its own code, without what the compiler inlined into it."""
        routines, address = self.routines, self.routines.image.stubs.get(address, address)
        declared, symbol = self._functions.get(address), routines.image.function_at.get(address)
        inlines, source = (declared.inlines, declared.source) if declared else ((), None)
        # The length of its text is the same in every build.
        room = _ROOM if source and source.end_line - source.line <= _FEW_LINES else 1
        is_part = bool(symbol and not self._optimised and self._callers.is_called_once(symbol))
        is_host = inlines or is_part or room > 1
        callee = routines.small(address, _HOST_BYTES) if is_host else routines.small(address)
        if callee is None or self._is_recursive(callee) or self._is_variadic(callee):
            return None
        others = [x for x in inlines if not is_plain(x.qualified_name)]
        own_calls = [x for x in callee.calls if not (x.code and _covered(x.code[-1][0], others))]
        own = ([x for x in b.code if not _covered(x[0], others)] for b in callee.blocks.values())
        if any(map(self._moves_block, own_calls)) or any(map(_repeats_long, own)):
            return None
        if callee.has_loop and not all(
            any(_holds(inline, loop, callee) for inline in others)
            for loop in (callee.loops if others else [set()])
        ):
            return (
                self._flattened(callee, call, caller) if callee.size <= room * _MAX_HELPER else None
            )
        addresses = [at for block in callee.blocks.values() for at, _ in block.code]
        size = sum(not _covered(at, others) for at in addresses)
        return callee if is_part or size <= room * self._max_helper else None

    def _flattened(self, callee: Routine, call: RawBlock, caller: Symbol) -> Routine | None:
        """Its loops may only be short for this call, as those of `dot(x, y, 3)` are."""
        if flat := self._flatten(callee, None):
            return flat
        lengths = self._callers.lengths_at(caller, call, optimised=self._optimised)
        return self._flatten(callee, lengths) if lengths else None

    def _is_recursive(self, routine: Routine) -> bool:
        """Also by way of one other, which the optimiser may inline into it."""
        callees = filter(None, (self.routines.small(call.callee) for call in routine.calls))
        address = routine.symbol.address
        return any(call.callee == address for x in (routine, *callees) for call in x.calls)

    def _is_variadic(self, routine: Routine) -> bool:
        """It saves all of the last vector register that can hold an argument. None is inlined."""
        last = ("reg", self.routines.convention.float_arguments[-1])
        first = [i for start in sorted(routine.blocks)[:2] for _, i in routine.blocks[start].code]
        return any(size == 16 and value == last for i in first for _, value, size in i.stores)

    def _moves_block(self, call: RawBlock) -> bool:
        """A call to memset, memcpy or `std::fill` is a loop, and may have been written as one."""
        name = self.routines.image.callee(call.callee or 0) or ""
        if is_standard_library(name):
            return is_algorithm(source_names(name)[1])
        if not ((known := known_callee(name)) and known.effect == "copy"):
            return False
        writes = dict(pair for _, instruction in call.code for pair in instruction.writes)
        size = writes.get(self.routines.convention.arguments[2], ("unknown",))
        return size[0] != "int" or int(size[1]) > MAX_INLINE_BYTES

    def _accessor_size(self, routine: Routine) -> int | None:
        """Its size with its callees, if none of them loops or calls more than pure functions."""
        address = routine.symbol.address
        if address not in self._plain_size:
            self._plain_size[address] = None
            total = None if routine.has_loop else routine.size
            for call in routine.calls:
                known = known_callee(self.routines.image.callee(call.callee or 0) or "")
                if total is not None and not (known and known.effect in ("math", "reads")):
                    callee = self.routines.small(call.callee)
                    size = self._accessor_size(callee) if callee else None
                    total = None if size is None else total + size
            self._plain_size[address] = total
        return self._plain_size[address]


def _loop_spans(routine: Routine) -> list[range]:
    """The code that each backward jump goes over."""
    edges = ((start, to) for start, raw in routine.blocks.items() for to in raw.successors)
    return [range(to, start + 1) for start, to in edges if to <= start]


def _repeats_long(code: Code) -> bool:
    """Whether it has a `rep stos` or a `rep movs` of more than a small block, or of any size."""
    for number, (_, instruction) in enumerate(code):
        if instruction.target and instruction.target[0] == "library":
            _, (_, counter), (_, size) = instruction.target[-1]
            counts = [x for _, i in code[:number] for to, x in i.writes if to == counter]
            # To align its start, gcc adds the size in bytes to an offset, and then divides.
            sizes = [x[1] * size for x in counts if x[0] == "int"]
            sizes += [x[2][1] for x in counts if x[0] == "add" and x[2][0] == "int"]
            if not sizes or max(sizes) > MAX_INLINE_BYTES:
                return True
    return False


def _is_one_function(symbol: str, other: str) -> bool:
    """A constructor or a destructor has several names."""
    return len({_VARIANT.sub(r"\1", parent_symbol(name)) for name in (symbol, other)}) == 1


def _holds(inline: Inline, starts: set[int], routine: Routine) -> bool:
    """Whether these blocks are its code. The scheduler may move in a little of its caller's."""
    blocks = [routine.blocks[start] for start in starts]
    if not all(inline.covers(block.code[-1][0]) for block in blocks if block.ending == "branch"):
        return False
    addresses = [address for block in blocks for address, _ in block.code]
    return sum(map(inline.covers, addresses)) >= _OWN_SHARE * len(addresses)


def _covered(address: int, inlines: list[Inline]) -> bool:
    return any(inline.covers(address) for inline in inlines)


def _has_lambda_of(symbol: str, function: str) -> bool:
    """Whether `symbol` is a lambda of `function`, or a template instantiated with one."""
    if not symbol.startswith("_Z") or ("Ul" not in symbol and "$_" not in symbol):
        return False
    name = source_names(function)[0]
    return symbol != function and f"{len(name)}{name}" in symbol[2:]
