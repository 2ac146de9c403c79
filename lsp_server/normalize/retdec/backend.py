"""Runs `retdec-decompiler`, and normalises the C that it writes.

Loop facts always come from the built-in normaliser: RetDec drops floating-point branches and
arguments, and facts may drop nothing. So does the C of any function that RetDec fails on.
"""

import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from lsp_server import processes
from lsp_server.binary.names import is_cold, is_outlined
from lsp_server.binary.program import Function
from lsp_server.normalize.builtin import Builtin
from lsp_server.normalize.facts import Normalised
from lsp_server.normalize.flow.blocks import Block
from lsp_server.normalize.retdec.graph import build_graph
from lsp_server.normalize.retdec.location import find_retdec
from lsp_server.normalize.retdec.output import Body, identifier, parse, split_functions

MAX_SECONDS = 30.0
"""For one run. When a run on all functions fails, each is tried alone, for as long again in all."""
MAX_MEMORY_BYTES = 2 << 30
_MAX_SELECTION = 100_000  # bytes in one argument
_MAX_OUTPUT_BYTES = 64 << 20


class _FailedError(Exception):
    pass


class RetDec:
    name = "retdec"

    def __init__(self, builtin: Builtin, content: bytes, path: str | None) -> None:
        self._builtin = builtin
        self._content = content
        self._executable = find_retdec(path)
        self._bodies: dict[str, Body] | None = None
        self._failure: str | None = None
        self._retry_seconds = MAX_SECONDS
        image = builtin.program.image
        self._addresses = {identifier(name): address for address, name in image.imports.items()}
        self._addresses |= {identifier(symbol.name): symbol.address for symbol in image.functions}

    def normalise(self, function: Function) -> list[Normalised]:
        own, *kernels = self._builtin.normalise(function)
        try:
            own = self._translated(own)
        except _FailedError as failure:
            own = replace(own, note=f"RetDec {failure}, so the built-in normaliser was used")
        note = "RetDec does not separate inlined kernels, so the built-in normaliser was used"
        return [own, *(replace(kernel, note=note) for kernel in kernels)]

    def _symbols(self, function: Function) -> list[str]:
        """The main body, then the pieces that hold its loops."""
        main = self._builtin.program.image.function_at[function.entry].name
        pieces = [
            s for s in function.symbols if (is_outlined(s) or ".part." in s) and not is_cold(s)
        ]
        return list(dict.fromkeys([main, *pieces]))

    def _translated(self, own: Normalised) -> Normalised:
        symbols = self._symbols(own.function)
        bodies = self._decompiled(symbols)
        if identifier(symbols[0]) not in bodies:
            raise _FailedError("lost this function")
        exit_block = entry = Block(ending="return")
        convention = self._builtin.routines.convention
        try:
            for name in reversed([name for name in map(identifier, symbols) if name in bodies]):
                parsed = parse(bodies[name])
                entry = build_graph(
                    parsed, self._addresses[name], entry, convention, self._addresses.get
                )
            result = self._builtin.normalise_graph(
                own.function, Block(successors=[entry]), exit_block
            )
        except MemoryError:
            raise
        except Exception as error:
            raise _FailedError("wrote C that could not be read") from error
        has_loops = any(not loop.library for loop in own.facts.loops)
        if has_loops and not result.facts.loops and not own.facts.recursive:
            raise _FailedError("lost this function's loops")
        return replace(result, facts=own.facts, compiled=own.compiled, decompiler=self.name)

    def _decompiled(self, symbols: Sequence[str]) -> dict[str, Body]:
        functions = self._builtin.program.functions
        if self._bodies is None:
            self._bodies = {}
            try:
                bodies = [body for function in functions for body in (function, *function.clones)]
                self._bodies = self._run([s for f in bodies for s in self._symbols(f)], MAX_SECONDS)
            except _FailedError as failure:
                self._failure = str(failure)
        if self._failure is None:
            return self._bodies
        if len(functions) == 1 or self._retry_seconds <= 0:
            raise _FailedError(self._failure)
        started = time.monotonic()
        try:
            return self._run(symbols, min(self._retry_seconds, MAX_SECONDS / 3))
        finally:
            self._retry_seconds -= time.monotonic() - started

    def _run(self, symbols: Sequence[str], seconds: float) -> dict[str, Body]:
        if self._executable is None:
            raise _FailedError("is not installed")
        selection = ",".join(symbols)
        command = [
            str(Path(self._executable).absolute()), "-s", "-k", "--backend-no-time-varying-info",
            "--disable-static-code-detection", "--max-memory", str(MAX_MEMORY_BYTES),
            *(["--select-functions", selection] if len(selection) < _MAX_SELECTION else []),
            "-o", "out.c", "in.o",
        ]  # fmt: skip
        try:
            with tempfile.TemporaryDirectory(prefix="dwarflens-") as name:
                scratch = Path(name)
                (scratch / "in.o").write_bytes(self._content)
                outcome = processes.run(command, scratch, seconds)
                if outcome.status is None:
                    raise _FailedError("ran out of time")
                if outcome.status != 0:
                    raise _FailedError(f"failed with status {outcome.status}")
                with (scratch / "out.c").open(errors="replace") as stream:
                    return split_functions(stream.read(_MAX_OUTPUT_BYTES))
        except OSError as error:
            raise _FailedError(f"gave no output ({error.strerror})") from error
