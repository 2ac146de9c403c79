"""The basic blocks of each symbol in an image, decoded on demand."""

import struct
from bisect import bisect_right
from collections.abc import Mapping

from lsp_server.binary.image import Image, Symbol
from lsp_server.binary.names import is_cold, is_outlined
from lsp_server.binary.program import Arity
from lsp_server.normalize.flow.blocks import Code, RawBlock, Routine
from lsp_server.normalize.flow.checks import without_checks
from lsp_server.normalize.library import known_callee
from lsp_server.normalize.lift.decoder import decoder_for
from lsp_server.normalize.lift.instruction import Instruction, Template, references

MAX_FUNCTION_BYTES = 256 << 10
_MAX_CALLEE_BYTES = 2560
_MAX_CASES = 1024
_OPEN_EFFECTS = ("mpi", "blas", "io")  # these are known by their families, whose arguments differ
_PROFILING_HOOKS = ("mcount", "_mcount", "__fentry__")  # from -pg; they change no argument
_MAX_KEPT_INSTRUCTIONS = 200_000


class TooLargeError(Exception):
    """A function past a stated limit."""


class Routines:
    def __init__(
        self, image: Image, dead_ends: frozenset[int], arities: Mapping[str, Arity]
    ) -> None:
        self.image = image
        self._arities = arities
        self._dead_ends = dead_ends
        self._decoder = decoder_for(image.architecture)
        self.convention = self._decoder.convention
        self._decoded: dict[int, Routine | None] = {}
        self._spared: dict[int, frozenset[int]] = {}
        self._kept = 0
        self._cold = {s.name.partition(".cold")[0]: s for s in image.functions if is_cold(s.name)}

    def at(self, address: int) -> Routine | None:
        """None for an import, and for a routine that is itself still being decoded."""
        address = self.image.stubs.get(address, address)
        symbol = self.image.function_at.get(address)
        if symbol is not None and address not in self._decoded:
            if symbol.size > MAX_FUNCTION_BYTES:
                raise TooLargeError(
                    f"it has {symbol.size >> 10} KB of code, over the limit of "
                    f"{MAX_FUNCTION_BYTES >> 10} KB"
                )
            self._decoded[address] = None
            routine = self._decoded[address] = self._decode(symbol)
            self._kept += routine.size
        return self._decoded.get(address)

    def small(self, address: int | None, limit: int = _MAX_CALLEE_BYTES) -> Routine | None:
        if address is None:
            return None
        symbol = self.image.function_at.get(self.image.stubs.get(address, address))
        return self.at(address) if symbol and symbol.size <= limit else None

    def arity(self, address: int) -> Arity | None:
        symbol = self.image.callee(address) if self._arities else None
        known = known_callee(symbol) if symbol else None
        is_open = known is None or known.effect in _OPEN_EFFECTS
        return self._arities.get(symbol) if symbol and is_open else None

    def spared_by(self, address: int) -> frozenset[int]:
        """The result registers that neither a routine nor its callees write."""
        if address not in self._spared:
            self._spared[address] = frozenset()
            if routine := self.small(address, MAX_FUNCTION_BYTES):
                code = [i for block in routine.blocks.values() for _, i in block.code]
                spared = {self.convention.results[0], self.convention.float_results[0]}
                spared -= {register for instruction in code for register in instruction.sets}
                for call in routine.calls:
                    spared &= self.spared_by(call.callee) if spared and call.callee else set()
                self._spared[address] = frozenset(() if any(i.opaque for i in code) else spared)
        return self._spared[address]

    def trim(self) -> None:
        """Keeps memory flat over a large library. Call it between functions."""
        if self._kept > _MAX_KEPT_INSTRUCTIONS:
            self._decoded.clear()
            self._kept = 0

    def _decode(self, symbol: Symbol) -> Routine:
        code: dict[int, Instruction] = {}
        for part in filter(None, (symbol, self._cold.get(symbol.name))):
            data = self.image.constant(part.address, min(part.size, MAX_FUNCTION_BYTES))
            offset = 0
            while offset < len(data):
                instruction = code[part.address + offset] = self._decoder.decode(data, offset)
                offset += instruction.length
        targets = {
            address: self._resolve(address, instruction.target)
            for address, instruction in code.items()
            if instruction.flow in ("jump", "branch", "call")
        }
        indirect = [a for a, target in targets.items() if target is None and code[a].flow == "jump"]
        cases = self._switches(code, indirect, set(targets.values())) if indirect else {}
        leaders = {target for address, target in targets.items() if code[address].flow != "call"}
        leaders.update(case for table in cases.values() for case in table)
        blocks: dict[int, RawBlock] = {}
        pending = [symbol.address]
        while pending:
            start = pending.pop()
            if start not in blocks:
                blocks[start] = self._block(start, code, targets, cases, leaders)
                pending += blocks[start].successors
        self._mark_outlined(blocks, code)
        return Routine(symbol, without_checks(blocks, symbol.address, self.image))

    def _block(
        self,
        address: int,
        code: dict[int, Instruction],
        targets: dict[int, int | None],
        cases: dict[int, list[int]],
        leaders: set[int | None],
    ) -> RawBlock:
        if address not in code:  # a conditional tail call, or the end of the symbol
            return (
                self._call([], address, []) if self.image.callee(address) else RawBlock([], "stop")
            )
        body: Code = []
        while True:
            instruction = code[address]
            body.append((address, instruction))
            after, flow, target = (
                address + instruction.length,
                instruction.flow,
                targets.get(address),
            )
            if flow in ("return", "stop") or (after not in code and flow == "next"):
                return RawBlock(body, "return" if flow == "return" else "stop")
            if flow == "call" and target and self.image.callee(target) in _PROFILING_HOOKS:
                body.pop()
            elif flow == "call":
                returns = after in code and after not in self._dead_ends
                block = self._call(body, target, [after] if returns else [])
                block.returns &= returns
                return block
            if flow == "branch" and target is not None and target != after:
                return RawBlock(body, "branch", [target, after])
            if flow == "jump":
                if cases.get(address):
                    return RawBlock(body, "switch", cases[address])
                if target is not None and target in code:
                    return RawBlock(body, "next", [target])
                return self._call(body, target, [])
            if after in leaders or after not in code:
                return RawBlock(body, "next", [after])
            address = after

    def _call(self, body: Code, callee: int | None, successors: list[int]) -> RawBlock:
        known = known_callee(self.image.callee(callee) or "") if callee else None
        if known and known.effect in ("stop", "check"):
            return RawBlock(body, "call", [], callee, returns=False)
        routine = self.small(callee, 512)
        if routine and not routine.returns:
            return RawBlock(body, "call", [], callee, returns=False)
        return RawBlock(body, "call", successors, callee)

    def _resolve(self, address: int, target: Template | None) -> int | None:
        if target is not None and target[0] == "pc":
            return address + int(target[1])
        if target is not None and target[0] == "load" and target[1][0] == "pc":
            return self.image.pointers.get(address + target[1][1])
        return None

    def _addresses(self, code: dict[int, Instruction]) -> list[tuple[int, int]]:
        """Each instruction that forms an address, and that address."""
        found, pages = [], {}
        for address, instruction in code.items():
            for register, value in instruction.writes:
                if value[0] == "page":
                    pages[register] = (address & ~0xFFF) + value[1]
                elif value[0] == "add" and value[1][-1] in pages and value[2][0] == "int":
                    found.append((address, pages[value[1][-1]] + value[2][1]))
                elif value[0] == "int" and self.image.segment_at(value[1]):
                    found.append((address, value[1]))
                else:
                    found += [(address, address + leaf[1]) for leaf in references(value)]
        return sorted((at, self.image.pointers.get(target, target)) for at, target in found)

    def _mark_outlined(self, blocks: dict[int, RawBlock], code: dict[int, Instruction]) -> None:
        forks = [
            block
            for block in blocks.values()
            if block.code and block.callee and is_fork(self.image.callee(block.callee) or "")
        ]
        if forks:
            bodies = [
                p for p in self._addresses(code) if is_outlined(self.image.callee(p[1]) or "")
            ]
            for block in forks:
                earlier = [body for at, body in bodies if at <= block.code[-1][0]]
                block.outlined = earlier[-1] if earlier else None

    def _switches(
        self, code: dict[int, Instruction], jumps: list[int], targets: set[int | None]
    ) -> dict[int, list[int]]:
        if self.image.architecture == "x86-64":
            formed = self._addresses(code)
            # Fortran's `ASSIGN` and C's `&&label` take the address of a statement.
            inner = (x for _, x in formed if x in code and x not in self.image.function_at)
            labels = list(dict.fromkeys(inner))
            return {jump: self._table(jump, code, formed) or labels for jump in jumps}
        # AArch64 tables hold scaled offsets of several widths. The code that nothing else
        # reaches serves as well.
        jumps = [j for j in jumps if any(_is(code, j - back, "adr") for back in range(4, 40, 4))]
        cases: dict[int, list[int]] = {jump: [] for jump in jumps}
        for address, instruction in code.items():
            after = address + 4
            while _is(code, after, "NOP"):
                after += 4
            ends = instruction.flow in ("jump", "return")
            if jumps and ends and after in code and after not in targets:
                cases[jumps[max(bisect_right(jumps, address) - 1, 0)]].append(after)
        return cases

    def _table(
        self, jump: int, code: dict[int, Instruction], formed: list[tuple[int, int]]
    ) -> list[int]:
        operands = [code[jump].target] + [
            value
            for back in range(1, 12)
            if jump - back in code
            for _, value in code[jump - back].writes
        ]
        for operand in operands:  # not position-independent: `jmp *table(,%rax,8)`
            if operand and operand[0] == "load" and operand[1][0] == "add":
                for part in operand[1][1:]:
                    if part[0] == "int" and (cases := self._entries(part[1], "<Q", code, formed)):
                        return cases
        if any(operand and operand[0] == "add" for operand in operands):
            for at, table in reversed(formed):
                if at < jump and (cases := self._entries(table, "<i", code, formed)):
                    return cases
        return []

    def _entries(
        self, table: int, form: str, code: dict[int, Instruction], formed: list[tuple[int, int]]
    ) -> list[int]:
        size = struct.calcsize(form)
        end = min([table + size * _MAX_CASES, *(other for _, other in formed if other > table)])
        data = self.image.constant(table, end - table)
        cases = []
        for (entry,) in struct.iter_unpack(form, data[: len(data) // size * size]):
            case = entry + (table if size == 4 else 0)
            if case not in code:
                break
            cases.append(case)
        return list(dict.fromkeys(cases)) if len(cases) > 1 else []


def _is(code: dict[int, Instruction], address: int, mnemonic: str) -> bool:
    return address in code and code[address].mnemonic == mnemonic


def is_fork(symbol: str) -> bool:
    """Whether this runtime call runs an outlined OpenMP or OpenACC region."""
    return symbol.startswith(
        ("GOMP_parallel", "GOMP_target_ext", "GOMP_teams_reg", "GOMP_task", "GOACC_parallel")
    ) or symbol in ("__kmpc_fork_call", "__kmpc_fork_teams")
