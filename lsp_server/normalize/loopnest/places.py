"""Where in the source a statement is."""

from functools import cached_property

from lsp_server.binary.program import Function, LineTable, Position, Span
from lsp_server.normalize.flow.blocks import Block
from lsp_server.normalize.flow.nesting import Line
from lsp_server.normalize.loopnest.statements import Site


class Places:
    def __init__(self, function: Function, lines: LineTable) -> None:
        self.function = function
        self.lines = lines
        self._positions: dict[Site, Position | None] = {}
        self._origins: dict[Site, tuple[Position, Position | None] | None] = {}
        self._numbers: dict[int, Line | None] = {}

    def position(self, site: Site) -> Position | None:
        """Where a statement is in the function's own text: inlined code is at its call."""
        if site.statement:
            return site.statement
        if site not in self._positions:
            self._positions[site] = self._lifted(site.address)
            source, exact = self._span, self.lines.at(site.address)
            if site.anchor is not None and not (source and exact and source.holds(exact)):
                self._positions[site] = self._lifted(site.anchor)
        return self._positions[site]

    def _lifted(self, address: int) -> Position | None:
        source, position = self._span, self.lines.at(address)
        if source and position and source.holds(position):
            return position
        inlines = self.function.inlines
        while inline := next((i for i in inlines if i.covers(address)), None):
            if inline.called and (not source or source.holds(inline.called)):
                position = inline.called
            inlines = inline.children
        return position

    def line(self, block: Block, address: int) -> Line | None:
        """In the function's own code, or in what the compiler inlined into that."""
        if block.anchor is not None:
            return None
        if address not in self._numbers:
            self._numbers[address] = self._line(address)
        return self._numbers[address]

    def _line(self, address: int) -> Line | None:
        if (position := self.lines.at(address)) is None:
            return None
        depth, start, inlines = 0, 0, self.function.inlines
        while inline := next((i for i in inlines if i.covers(address)), None):
            depth, start, inlines = depth + 1, inline.ranges[0][0], inline.children
        return depth, start, position.line, position.column or 0

    def marks(self, block: Block) -> list[tuple[bool, Position]]:
        """The function's own statements that start in a block, each with whether that is unsure."""
        source = self._text if block.anchor is None else None
        return [
            (not number and len(block.predecessors) > 1, position)
            for number, (address, _) in enumerate(block.code if source else ())
            for position in self.lines.starts.get(address, ())
            if source and source.holds(position)
        ]

    @cached_property
    def _text(self) -> Span | None:
        """The lines of its body, unless a recursive call has them too."""
        span, inlines = self._span, self.function.all_inlines()
        if span is None or any(map(self.function.is_copied_as, inlines)):
            return None
        return Span(span.file, span.line + 1, span.end_line)

    @cached_property
    def _span(self) -> Span | None:
        """Its last line is a guess, and may lie in a callee that is declared further on."""
        source, inlines = self.function.source, self.function.all_inlines()
        if source is None:
            return None
        declared = [x.declared for x in inlines if x.declared and x.name != "operator()"]
        later = [x.line - 1 for x in declared if x.file == source.file and x.line > source.line]
        return Span(source.file, source.line, min([source.end_line, *later]))

    def origin(self, site: Site) -> tuple[Position, Position | None] | None:
        """The same for all the compiler's copies of one statement."""
        if origin := self._origins.get(site):
            return origin
        if self.function.is_folded and site.anchor is None:
            return None
        exact = site.statement or self.lines.at(site.address)
        origin = self._origins[site] = exact and (exact, self.position(site))
        return origin
