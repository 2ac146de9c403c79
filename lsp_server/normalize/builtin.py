"""The built-in normaliser: from a function's code to its statements, and on to its C and facts."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from lsp_server.binary.functions import span_of
from lsp_server.binary.image import Range, Symbol
from lsp_server.binary.program import Function, Inline, LineTable, Position, Program
from lsp_server.normalize.depth import allow_deep_recursion
from lsp_server.normalize.emit.arrays import Arrays
from lsp_server.normalize.emit.callees import Callees
from lsp_server.normalize.emit.likely import with_likely_reductions
from lsp_server.normalize.emit.measure import measure
from lsp_server.normalize.emit.printer import print_function
from lsp_server.normalize.facts import Facts, Normalised
from lsp_server.normalize.flow import cycles
from lsp_server.normalize.flow.algebra import Algebra
from lsp_server.normalize.flow.blocks import Block, Cycle, Graph, Routine
from lsp_server.normalize.flow.callers import Callers
from lsp_server.normalize.flow.continuations import counted_nests, rejoin_copies
from lsp_server.normalize.flow.double_steps import without_double_steps
from lsp_server.normalize.flow.execute import execute
from lsp_server.normalize.flow.frames import place_variables
from lsp_server.normalize.flow.induction import Induction
from lsp_server.normalize.flow.inlining import Inliner, Targets
from lsp_server.normalize.flow.liveness import cell_uses
from lsp_server.normalize.flow.local_pointers import local_pointers
from lsp_server.normalize.flow.routines import Routines
from lsp_server.normalize.flow.speculation import remove_guesses
from lsp_server.normalize.flow.statics import Statics
from lsp_server.normalize.flow.steady import steady_values
from lsp_server.normalize.flow.trips import Count
from lsp_server.normalize.flow.unrolling import as_routine, short_loops, unroll
from lsp_server.normalize.flow.values import Node
from lsp_server.normalize.library import Effect
from lsp_server.normalize.lift.instruction import Instruction
from lsp_server.normalize.loopnest import passes
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.places import Places
from lsp_server.normalize.loopnest.statements import (
    Call,
    Opaque,
    Read,
    Site,
    Statement,
    Store,
    each,
    loops_in,
)
from lsp_server.normalize.loopnest.structure import structure
from lsp_server.normalize.specialisations import generality

_PROLOGUE = 12
_UNROLLING_ROUNDS = 3


class _Reading(NamedTuple):
    graph: Graph
    counts: dict[Cycle, Count]
    body: list[Statement]
    context: Context
    origins: dict[int, object]
    """Of each loop, by its id, if the code is optimised."""

    @property
    def size(self) -> int:
        return sum(len(block.code) for block in self.graph.blocks)


class Builtin:
    name = "builtin"

    def __init__(self, program: Program) -> None:
        allow_deep_recursion()
        self.program = program
        self.routines = Routines(program.image, program.dead_ends, program.arities)
        self._functions = {function.entry: function for function in program.functions}
        self._statics = Statics(self.routines)
        self._callers = Callers(self.routines, {f.entry: f.variables for f in program.functions})
        self._flattened: dict[object, Routine | None] = {}
        self._trial: tuple[Graph, Induction] | None = None
        """The last graph that was solved to test it. The solution serves again if it is kept."""
        self._callees = Callees(self.routines, self._effect_of)

    def normalise(self, function: Function) -> list[Normalised]:
        """The function, and then each kernel that the compiler inlined into it."""
        self.routines.trim()
        reading = self._read(function)
        results = flat = self._results(reading)
        routine = None if reading.context.optimised else self.routines.at(function.entry)
        statics = self._statics.read_by(routine) if routine and reading.graph.cycles else {}
        prologues = self._callers.prologues(routine) if routine and reading.graph.cycles else []
        for prologue in (x for x in prologues if statics or x.writes or x.stores):
            special = self._read(function, statics=statics, prologue=prologue)
            found = self._results(special)
            if prologue is prologues[0] or _keeps_loops(found[0].compiled, flat[0].compiled):
                reading, flat = special, found
        chosen: set[object] = set()
        for _ in range(_UNROLLING_ROUNDS):  # one loop's length may be fixed by the one around it
            short = _short_loops(reading, flat, chosen)
            loops = (loop for result in flat for loop in result.compiled.all_loops())
            if not unroll(
                reading.graph, reading.counts, short, {x.id for x in loops if x.factor > 1}
            ):
                break
            reading = self._read(reading.context.function, reading.graph, statics)
            reading.context.unrolled = _declarations(reading.context.function, results)
            flat = self._results(reading)
        if flat is results:
            return results
        # A kernel may be inlined in several places.
        ranked = sorted(flat[:0:-1], key=generality)
        by_source = {(x.function.source, x.function.instance): x for x in ranked}
        kernels = (by_source.get((x.function.source, x.function.instance), x) for x in results[1:])
        return [
            replace(unrolled, compiled=result.compiled)
            for unrolled, result in zip((flat[0], *kernels), results, strict=True)
        ]

    def _results(self, reading: _Reading) -> list[Normalised]:
        return list(self._finish(reading.body, reading.context, reading.size))

    def normalise_graph(self, function: Function, entry: Block, exit_block: Block) -> Normalised:
        """Another decompiler's reading of the function.

        It ties too few statements to addresses, so its copies of a loop are told by their shape.
        """
        graph = cycles.analyse(entry, exit_block, lambda block: (0, 0), lambda block, at: None)
        values = self._values(function, graph, optimised=True)
        body, _, _ = self._structure(replace(function, variables=()), graph, values)
        for loop in loops_in(body):
            loop.merged = True  # its first iteration was peeled
        places = Places(function, self.program.lines)
        context = Context(Places(function, LineTable()), values, self.routines.convention)
        result = next(self._finish(body, context, 0))
        positions = [None if at is None else places.position(Site(at)) for at in result.addresses]
        return replace(result, positions=tuple(positions))

    def _read(
        self,
        function: Function,
        changed: Graph | None = None,
        statics: dict[int, bytes] | None = None,
        targets: Targets | None = None,
        prologue: Instruction | None = None,
    ) -> _Reading:
        routine, declared = self.routines.at(function.entry), function
        assert routine is not None
        function = place_variables(function, routine, self.program.image, self.routines.convention)
        optimised = self._is_optimised(function, routine)
        if changed:
            ends = changed.blocks[0], changed.exit
        else:
            inliner = Inliner(
                self.routines,
                self._callers,
                self._flatten,
                self._functions,
                optimised=optimised,
                folded=function.is_folded,
            )
            ends = inliner.expand(routine, targets or {})
            ends[0].code = [(function.entry, prologue)] if prologue else []
            borrowed = [inline for inlines in inliner.borrowed.values() for inline in inlines]
            function = replace(function, inlines=(*function.inlines, *borrowed))
        places = Places(function, self.program.lines)
        graph = self._graph(ends, places if optimised else None)
        trial, self._trial = self._trial, None
        is_solved = trial and trial[0] is graph and not (statics or _aggregates(function))
        solved = trial[1] if trial and is_solved else None
        values = solved.values if solved else self._values(function, graph, optimised=optimised)
        values.statics = statics or {}
        if function.language == "c++" and not optimised:
            values.named = {x.frame for x in function.variables if x.frame is not None}
        if optimised:
            own = (x for x in function.variables if x.kind in ("integer", "float"))
            values.scalars = {x.frame for x in own if x.frame is not None}
        is_named = function.variables or (values.fortran and function.source)  # also by a module
        with_uses = not (optimised or changed or statics or prologue) and bool(is_named)
        body, induction, steady = self._structure(
            function, graph, values, solved, with_uses=with_uses
        )
        if graph.cycles and not (changed or targets) and (found := _targets(body, induction)):
            return self._read(declared, None, statics, found, prologue)
        is_cpp = function.language == "c++"
        if optimised and (
            (is_cpp and remove_guesses(graph, induction))
            or rejoin_copies(graph, induction, places.line)
        ):
            return self._read(function, graph, statics)
        context = Context(places, values, self.routines.convention)
        context.steady, context.blocks = steady, graph.blocks
        lengths = [(x.index, x.trips) for x in loops_in(body) if x.trips and not x.early_exit]
        context.lasts = {index: values.subtract(trips, values.one) for index, trips in lengths}
        loops = loops_in(body) if optimised else []
        for inline in filter(function.is_copied_as, function.all_inlines()):
            loops = [loop for loop in loops if not inline.covers(loop.site.address)]
        origins: dict[int, object] = {x.index.id: places.origin(x.site) for x in loops}
        return _Reading(graph, induction.counts, body, context, origins)

    def _values(self, function: Function, graph: Graph, *, optimised: bool) -> Algebra:
        fortran = function.language == "fortran"
        return Algebra(self.program.image, len(graph.cycles), fortran=fortran, optimised=optimised)

    def _structure(
        self,
        function: Function,
        graph: Graph,
        values: Algebra,
        solved: Induction | None = None,
        *,
        with_uses: bool = False,
    ) -> tuple[list[Statement], Induction, dict[Node, Node]]:
        convention = self.routines.convention
        aggregates = _aggregates(function)
        trace = solved.trace if solved else execute(graph, values, convention, aggregates)
        induction = solved or Induction(graph, trace, values, function.variables)
        if pinned := local_pointers(induction):
            trace = execute(graph, values, convention, aggregates, pinned)
            induction = Induction(graph, trace, values, function.variables)
        registers = {
            "none": (), "aggregate": (), "float": convention.float_results[:1],
            None: (convention.float_results[0], convention.results[0]),
        }.get(function.returns, convention.results[:1])  # fmt: skip
        if function.returns == "long double":  # or a complex number, which has its size
            is_set = convention.long_result in trace.final
            registers = (convention.long_result,) if is_set else convention.float_results[:1]
        results = [trace.final.get(register, values.zero) for register in registers]
        results = [value.args[0] if value.op == "pair" else value for value in results]
        # A small structure is returned in registers.
        parts = (*convention.results, *convention.float_results)
        fields = [trace.final[x] for x in parts if x in trace.final]
        body, needed = structure(
            graph, induction, results, fields if function.returns == "aggregate" else []
        )
        if with_uses:
            uses = cell_uses(graph, trace.touches)
            for loop in loops_in(body):
                loop.uses = induction.joined(loop.index.data, uses[loop.index.data])
        return body, induction, steady_values(induction, needed)

    def _graph(self, ends: tuple[Block, Block], places: Places | None) -> Graph:
        @cache
        def line_at(address: int) -> int:
            position = places.position(Site(address)) if places else self.program.lines.at(address)
            return position.line if position else 0

        def rank(block: Block) -> tuple[int, int]:
            while not block.code and block.successors:
                block = block.successors[0]
            address = block.anchor or (block.code[0][0] if block.code else 0)
            return line_at(address), address

        if places is None:
            return cycles.analyse(*ends, rank, lambda block, at: None)

        def solve(graph: Graph) -> Induction:
            values = self._values(places.function, graph, optimised=True)
            trace = execute(graph, values, self.routines.convention, ())
            self._trial = graph, Induction(graph, trace, values, places.function.variables)
            return self._trial[1]

        analyse = partial(
            cycles.analyse,
            rank=rank,
            line=places.line,
            marks=None if places.function.language == "fortran" else places.marks,
            nested=lambda graph: counted_nests(graph, solve(graph)),
        )
        return without_double_steps(
            analyse(*ends), places.line, lambda graph: analyse(graph.blocks[0], graph.exit), solve
        )

    def _is_optimised(self, function: Function, routine: Routine) -> bool:
        if function.producer.startswith("GNU") and " -" in function.producer:
            return re.findall(r" -O(\S*)", function.producer)[-1:] not in ([], ["0"])
        # Unoptimised code spends a third of its instructions on its own frame, and never
        # carries a value round a loop in a register.
        convention = self.routines.convention
        code = [instruction for block in routine.blocks.values() for _, instruction in block.code]
        frame = (f"('reg', {convention.frame})", f"('reg', {convention.stack})")
        local = sum(any(name in str(i.writes or i.stores) for name in frame) for i in code[:200])
        sets_frame = any(
            register == convention.frame and frame[1] in str(value)
            for instruction in code[:_PROLOGUE]
            for register, value in instruction.writes
        )
        is_x86 = self.program.image.architecture == "x86-64"
        packed = any(instruction.lane_bytes for instruction in code)
        return packed or (is_x86 and not sets_frame) or local * 4 < min(len(code), 200)

    def _finish(self, body: list[Statement], context: Context, size: int) -> Iterator[Normalised]:
        function = context.function
        kernels, peeled = passes.undo_optimiser(body, context)
        facts = compiled = self._measure(body, context, size)
        if passes.simplify(body, peeled, context):
            facts = self._measure(body, context, size)
            compiled = with_likely_reductions(compiled, facts) if context.optimised else compiled
        lines = print_function(body, context, lambda call: self._callees.token(call, function))
        yield Normalised(
            function=function,
            code="".join(f"{text}\n" for text, _ in lines),
            addresses=tuple(site and site.address for _, site in lines),
            positions=tuple(site and context.position(site) for _, site in lines),
            facts=facts,
            compiled=compiled,
            decompiler=self.name,
        )
        for inline, statements in kernels:
            places = Places(self._kernel(inline, function), self.program.lines)
            kernel = Context(places, context.values, self.routines.convention)
            kernel.optimised, kernel.blocks = True, context.blocks
            kernel.steady, kernel.unrolled = context.steady, context.unrolled
            kernel.lasts = context.lasts
            yield from self._finish(statements, kernel, size)

    def _measure(self, body: list[Statement], context: Context, size: int) -> Facts:
        return measure(body, context, self._callees, Arrays(body, context), size)

    def _kernel(self, inline: Inline, host: Function) -> Function:
        children = list(inline.children)
        return replace(
            host,
            name=inline.name,
            qualified_name=inline.qualified_name,
            symbols=(),
            source=inline.declared
            and span_of(inline.declared, inline.ranges, children, self.program.lines),
            returns=None,
            inlines=inline.children,
            instance=inline.instance,
            inlined_into=host.inlined_into or host.symbols[0],
        )

    def _flatten(self, routine: Routine, prologue: Instruction | None) -> Routine | None:
        symbol = routine.symbol
        key = symbol.address, prologue and (prologue.writes, prologue.stores)
        if key not in self._flattened:
            self._flattened[key] = None  # the answer for a recursive call
            reading = self._read(_bare(symbol), prologue=prologue)
            result = next(self._finish(reading.body, reading.context, 0))
            if unroll(reading.graph, reading.counts, short_loops(result.compiled.loops)):
                flat = as_routine(reading.graph, symbol)
                self._flattened[key] = None if flat.has_loop else flat
        return self._flattened[key]

    def _effect_of(self, address: int) -> Effect:
        """The worst that a routine does to memory."""
        symbol = self.program.image.function_at[self.program.image.stubs.get(address, address)]
        _, _, body, context, _ = self._read(_bare(symbol))
        effects: list[Effect] = ["math"]
        for statement in each(body):
            if isinstance(statement, Call):
                effects.append(self._callees.effect(statement, thorough=False))
            elif isinstance(statement, Opaque):
                effects.append("unknown")
            elif isinstance(statement, Store | Read):
                root = context.base(statement.address).root.op
                if root != "stack":
                    writes: Effect = "state" if root == "origin" else "writes"
                    effects.append(writes if isinstance(statement, Store) else "reads")
        order = ("math", "reads", "writes", "unknown", "state")
        return max((e if e in order else "writes" for e in effects), key=order.index)


def _short_loops(reading: _Reading, results: list[Normalised], chosen: set[object]) -> set[int]:
    """Adds their positions to `chosen`. The optimiser's copies go with the one that was kept."""
    short = short_loops((loop for result in results for loop in result.compiled.loops), chosen)
    loops = (loop for result in results for loop in result.compiled.all_loops())
    chosen.update(loop.position for loop in loops if loop.id in short and loop.position)
    places = {reading.origins.get(number) for number in short} - {None}
    return short | {number for number, origin in reading.origins.items() if origin in places}


def _aggregates(function: Function) -> list[Range]:
    """Where its arrays and records lie in the frame."""
    return sorted(
        (variable.frame, variable.frame + variable.size)
        for variable in function.variables
        if variable.kind == "aggregate" and not variable.indirect
        if variable.frame is not None and variable.size
    )


def _keeps_loops(special: Facts, general: Facts) -> bool:
    """Whether one call's sizes rule out no loop that the others need, and unroll only some."""
    own, all_loops = ([x.id for x in f.all_loops() if not x.library] for f in (special, general))
    return len(own) >= len(all_loops) and not short_loops(special.loops).issuperset(own)


def _targets(body: list[Statement], induction: Induction) -> Targets:
    """A helper that is given a function calls just that one, once it is inlined."""
    values = induction.values
    calls = [s for s in each(body) if isinstance(s, Call)]
    places: dict[tuple[int, int | None], set[Node]] = {}
    for call in calls:
        if call.pointer:
            places.setdefault(call.site[:2], set()).add(induction.resolve(call.pointer))
    return {
        site: pointer.constant
        for site, (pointer, *others) in places.items()
        if not others and pointer.terms in ((), values.origin.terms)
        if values.image.callee(pointer.constant)
    }


def _declarations(host: Function, results: list[Normalised]) -> set[Position | None]:
    """Of the kernels among the results."""
    kernels = {x.function.name for x in results[1:]}
    return {x.declared for x in host.all_inlines() if x.declared and x.name in kernels}


def _bare(symbol: Symbol) -> Function:
    return Function(symbol.name, symbol.name, (symbol.name,), symbol.address, "c", returns="none")
