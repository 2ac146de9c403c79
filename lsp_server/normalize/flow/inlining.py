"""Splices callees into a function's graph, so that it is the same whatever the compiler inlined.

Inlined are the pieces of the function itself (split-off parts, parallel regions, its lambdas),
small callees without loops, and the standard library's accessors and simple algorithms. A user's
callee with a loop stays a call, as a kernel in its own right, unless the loop is short and fixed.
"""

from collections.abc import Callable, Mapping

from lsp_server.binary.image import Symbol
from lsp_server.binary.names import is_outlined, is_standard_library, parent_symbol, source_names
from lsp_server.binary.program import Inline
from lsp_server.normalize.flow.blocks import Block, RawBlock, Routine
from lsp_server.normalize.flow.routines import Routines, TooLargeError
from lsp_server.normalize.library import is_algorithm, is_plain, known_callee
from lsp_server.normalize.lift.instruction import Instruction, Template

MAX_INSTRUCTIONS = 60_000
_MAX_HELPER = 450
_MAX_OPTIMISED_HELPER = 200  # about the same source
_MAX_ACCESSOR = 400
_MAX_DEPTH = 12
_OWN_SHARE = 0.95
_MAX_HELPER_GROWTH = 12_000
_PIECE_BYTES = 256 << 10


class Inliner:
    def __init__(
        self,
        routines: Routines,
        flatten: Callable[[Routine], Routine | None],
        inlines: Mapping[int, tuple[Inline, ...]],
        *,
        optimised: bool,
    ) -> None:
        """`flatten` unrolls a routine's loops, if they are all short.

        `inlines` has what the compiler put into each function, by its address.
        """
        self.borrowed: dict[int, tuple[Inline, ...]] = {}
        """Those of the callees that were spliced."""
        self._inlines = inlines
        self.routines = routines
        self._flatten = flatten
        self._optimised = optimised
        self._max_helper = _MAX_OPTIMISED_HELPER if optimised else _MAX_HELPER
        self._plain_size: dict[int, int | None] = {}
        self._grown = 0

    def expand(self, routine: Routine) -> tuple[Block, Block]:
        """The entry and the exit of the function's graph."""
        self._grown = 0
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
        for start, raw in routine.blocks.items():
            block = copies[start]
            block.successors = [copies[successor] for successor in raw.successors]
            if raw.ending == "return":
                block.ending, block.successors = "next", [after]
            elif raw.ending == "call" and raw.returns:
                block.successors = block.successors or [after]
                self._inline(block, raw, stack)
                if self._optimised and block.callee:
                    block.spares = self.routines.spared_by(block.callee)
        return copies[routine.symbol.address]

    def _inline(self, block: Block, raw: RawBlock, stack: tuple[Symbol, ...]) -> None:
        callee = self.routines.small(raw.outlined, _PIECE_BYTES) or self._choose(raw.callee, stack)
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
        own = self._is_piece(callee.symbol, stack[0])
        if not own and callee.symbol.address in self._inlines:
            self.borrowed[callee.symbol.address] = self._inlines[callee.symbol.address]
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

    @staticmethod
    def _is_piece(callee: Symbol, function: Symbol) -> bool:
        return is_outlined(callee.name) or parent_symbol(callee.name) == parent_symbol(
            function.name
        )

    def _choose(self, address: int | None, stack: tuple[Symbol, ...]) -> Routine | None:
        name = self.routines.image.callee(address) if address else None
        if name is None or len(stack) > _MAX_DEPTH:
            return None
        function = parent_symbol(stack[0].name)
        is_part = is_outlined(name) or name.startswith("master.")
        if is_part or (".part." in name and parent_symbol(name) == function):
            return self.routines.small(address, _PIECE_BYTES)
        if self._grown > _MAX_HELPER_GROWTH:
            return None
        standard = is_standard_library(name)
        if known_callee(name) and not standard:
            return None
        if standard and is_algorithm(source_names(name)[1]):
            return self.routines.small(address)
        if not standard and _has_lambda_of(name, function):
            return self.routines.small(address, _PIECE_BYTES)
        callee = self.routines.small(address)
        if callee is None or (not standard and self._moves_blocks(callee)):
            return None
        if not standard and (size := self._size_without_kernels(callee)) is not None:
            return callee if size <= self._max_helper and not _is_recursive(callee) else None
        if callee.has_loop:
            return None if standard or callee.size > _MAX_HELPER else self._flatten(callee)
        if standard:
            return callee if (self._accessor_size(callee) or 1e9) <= _MAX_ACCESSOR else None
        is_small = self._helper_size(callee) <= self._max_helper
        return callee if is_small and not _is_recursive(callee) else None

    def _size_without_kernels(self, routine: Routine) -> int | None:
        """If it has loops, but only those of callees that the compiler inlined."""
        inlines = self._inlines.get(routine.symbol.address, ()) if routine.has_loop else ()
        callees = [x for x in inlines if not is_plain(x.qualified_name)]
        kernels: set[int] = set()
        for loop in routine.loops if callees else ():
            owners = [n for n, x in enumerate(callees) if _holds(x, loop, routine)]
            if not owners:
                return None
            kernels.update(owners)
        if not kernels:
            return None
        addresses = [address for block in routine.blocks.values() for address, _ in block.code]
        return sum(not any(callees[n].covers(at) for n in kernels) for at in addresses)

    def _helper_size(self, routine: Routine) -> int:
        """With its own helpers, which the optimiser would have put into it."""
        names = {
            call.callee: self.routines.image.callee(call.callee or 0) for call in routine.calls
        }
        own = [x for x in routine.calls if not is_standard_library(names[x.callee] or "")]
        helpers = [self.routines.small(call.callee) for call in own]
        return routine.size + sum(
            helper.size for helper in helpers if helper and not helper.has_loop
        )

    def _moves_blocks(self, routine: Routine) -> bool:
        """A call to memset, memcpy or `std::fill` is a loop, and may have been written as one."""
        names = (self.routines.image.callee(call.callee or 0) or "" for call in routine.calls)
        return any(
            is_algorithm(source_names(name)[1])
            if is_standard_library(name)
            else (known := known_callee(name)) and known.effect == "copy"
            for name in names
        )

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


def _is_recursive(routine: Routine) -> bool:
    return any(call.callee == routine.symbol.address for call in routine.calls)


def _holds(inline: Inline, starts: set[int], routine: Routine) -> bool:
    """Whether these blocks are its code. The scheduler may move in a little of its caller's."""
    addresses = [address for start in starts for address, _ in routine.blocks[start].code]
    return sum(map(inline.covers, addresses)) >= _OWN_SHARE * len(addresses)


def _has_lambda_of(symbol: str, function: str) -> bool:
    """Whether `symbol` is a lambda of `function`, or a template instantiated with one."""
    if not symbol.startswith("_Z") or ("Ul" not in symbol and "$_" not in symbol):
        return False
    name = source_names(function)[0]
    return symbol != function and f"{len(name)}{name}" in symbol[2:]
