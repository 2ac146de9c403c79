"""The statement tree as C, one statement to a line. It parses; it need not compile or run."""

from collections.abc import Callable

from lsp_server.normalize.emit.dead_lines import without_dead_lines
from lsp_server.normalize.emit.expressions import Expressions
from lsp_server.normalize.flow.algebra import FLOAT_OPERATIONS
from lsp_server.normalize.flow.values import Node, walk
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.prune import shows
from lsp_server.normalize.loopnest.reductions import reductions
from lsp_server.normalize.loopnest.statements import (
    Assign,
    Break,
    Call,
    If,
    Loop,
    Opaque,
    Read,
    Return,
    Site,
    Statement,
    Store,
    Switch,
    bodies,
    each,
    operands,
)

_INDICES = "ijklm"
_MAX_NESTING = 20
_MAX_ARGUMENTS = 4


def print_function(
    body: list[Statement], context: Context, callee_name: Callable[[Call], str]
) -> list[tuple[str, Site | None]]:
    return _Printer(context, callee_name).run(body)


class _Page:
    def __init__(self) -> None:
        self.lines: list[tuple[str, Site | None]] = []
        self.site: Site | None = None
        self.indent = 1

    def write(self, text: str, address: int | None = None) -> None:
        site = Site(address, self.site and self.site.anchor) if address else self.site
        self.lines.append(("    " * self.indent + text, site))


class _Printer:
    def __init__(self, context: Context, callee_name: Callable[[Call], str]) -> None:
        self.context = context
        self.callee_name = callee_name
        self.page = _Page()
        self.expressions = Expressions(context, self.page.write)
        self.depth = 0
        self.used: set[Node] = set()

    def run(self, body: list[Statement]) -> list[tuple[str, Site | None]]:
        self._name_variables(body)
        self._count(body)
        self._body(body)
        return [("void f() {", None), *without_dead_lines(self.page.lines), ("}", None)]

    def _name_variables(self, body: list[Statement]) -> None:
        expressions = self.expressions
        statements = list(each(body))
        self.used = set(walk([value for s in statements if shows(s) for value in operands(s)]))
        for statement in statements:
            if isinstance(statement, Store | Read):
                root = self.context.base(statement.address).root
                if root.op in ("phi", "join"):
                    expressions.prefixes.setdefault(root, "p")
            elif isinstance(statement, Loop):
                sums = reductions(statement, optimised=self.context.optimised)
                expressions.prefixes.update(dict.fromkeys(sums, "s"))
                for carried in statement.carried:
                    self._share_name(carried.next, carried.variable)
        for statement in reversed(statements):
            if isinstance(statement, Assign):
                self._share_name(statement.value, statement.variable)

    def _share_name(self, value: Node, variable: Node) -> None:
        """One source variable is several in SSA form."""
        aliases = self.expressions.aliases
        for arm in value.args[1:] if value.op == "select" else (value,):
            inner = arm.args[0] if arm.op == "after" else arm
            owner = variable
            while owner in aliases:
                owner = aliases[owner]
            is_version = inner.op == "join" or (inner.op == "phi" and arm is not inner)
            if is_version and inner is not owner and inner not in aliases:
                aliases[inner] = owner
                if inner in self.expressions.prefixes:
                    self.expressions.prefixes.setdefault(owner, self.expressions.prefixes[inner])

    def _count(self, body: list[Statement]) -> None:
        expressions = self.expressions
        for statement in filter(shows, body):
            if isinstance(statement, Loop):
                for carried in statement.carried:
                    expressions.count(carried.initial)
                outer = self._enter(statement)
                for carried in statement.carried:
                    expressions.count(carried.next)
                self._count(statement.body)
                expressions.scope = outer
                continue
            if isinstance(statement, Store):
                expressions.count_access(statement.address, min(statement.size, 8))
                expressions.count(statement.value)
            else:
                values = self._arguments(statement) if isinstance(statement, Call) else None
                for value in operands(statement) if values is None else values:
                    expressions.count(value)
            for inner in bodies(statement):
                self._count(inner)

    def _enter(self, loop: Loop) -> int:
        outer = self.expressions.scope
        if not outer:
            self.expressions.nest = loop.bit
        self.expressions.scope |= loop.bit
        return outer

    def _block(
        self, head: str, body: list[Statement], tail: Callable[[], None] | None = None
    ) -> None:
        if self.page.indent >= _MAX_NESTING and tail is None:  # a long chain of `else if`
            self.page.write(f"{head} {{ }}" if head != "else" else ";")
            self._body(body)
            return
        self.page.write(f"{head} {{")
        self.page.indent += 1
        self._body(body)
        if tail:
            tail()
        self.page.indent -= 1
        self.page.site = None
        self.page.write("}")

    def _body(self, body: list[Statement]) -> None:
        shown = [statement for statement in body if shows(statement)]
        moved = {s.value: number for number, s in enumerate(shown) if isinstance(s, Store)}
        for number, statement in enumerate(shown):
            self.page.site = statement.site
            if isinstance(statement, Store):
                old = self.context.values.load(statement.address, statement.size)
                if moved.get(old, 0) > number and old.op == "load":  # a swap
                    self.expressions.temporary(old)
                target = self.expressions.access(statement.address, min(statement.size, 8))
                self.expressions.assign(target, old, statement.value)
            elif isinstance(statement, Loop):
                self._loop(statement)
            elif isinstance(statement, If):
                self._if(statement)
            else:
                self._simple(statement)

    def _simple(self, statement: Statement) -> None:
        expressions = self.expressions
        if isinstance(statement, Assign):
            name = expressions.variable(statement.variable)
            owner = expressions.aliases.get(statement.variable)
            expressions.assign(
                name, owner if owner and owner.op != "phi" else None, statement.value
            )
        elif isinstance(statement, Call):
            arguments = ", ".join(map(expressions.text, self._arguments(statement)))
            results = [result for result in statement.results if result in self.used]
            expressions.aliases.update(dict.fromkeys(results[1:], results[0]) if results else {})
            target = f"{expressions.variable(results[0])} = " if results else ""
            self.page.write(f"{target}{self.callee_name(statement)}({arguments});")
        elif isinstance(statement, Switch):
            self.page.write("switch (n) {")
            for number, case in enumerate(filter(lambda c: any(map(shows, c)), statement.cases)):
                self._block(f"case {number}:", case)
            self.page.write("}")
        elif isinstance(statement, Return):
            self.page.write(f"return {expressions.text(statement.value)};")
        elif isinstance(statement, Break):
            self.page.write("break;")
        elif isinstance(statement, Opaque):
            self.page.write("opaque();")

    def _arguments(self, call: Call) -> list[Node]:
        """Only those that say something: which registers are arguments is a guess."""
        scope = self.expressions.scope
        telling = [
            value
            for value in call.arguments
            if value.loops & scope or value.op in FLOAT_OPERATIONS or value.op == "result"
            or (value.op == "sum" and len(value.terms) == 1 and value.constant in (1, -1))
        ]  # fmt: skip
        return list(dict.fromkeys(telling))[:_MAX_ARGUMENTS]

    def _if(self, statement: If) -> None:
        condition, then, otherwise = statement.condition, statement.then, statement.otherwise
        sizes = [sum(map(shows, each(arm))) for arm in (then, otherwise)]
        # The shorter arm goes first, whichever way the compiler laid the branch out.
        if not sizes[0] or 0 < sizes[1] < sizes[0]:
            condition, then, otherwise = self.context.values.negate(condition), otherwise, then
        test = self.expressions.text(condition)
        start = len(self.page.lines)
        self._block(f"if ({test})", then)
        if min(sizes) and len(self.page.lines) == start + 2 and self.page.indent < _MAX_NESTING:
            del self.page.lines[start:]
            test = self.expressions.text(self.context.values.negate(condition))
            start = len(self.page.lines)
            self._block(f"if ({test})", otherwise)
        elif min(sizes):
            self._block("else", otherwise)

    def _loop(self, loop: Loop) -> None:
        expressions = self.expressions
        for carried in loop.carried:
            real = carried.next.op in FLOAT_OPERATIONS
            expressions.assign(
                expressions.variable(carried.variable), None, carried.initial, real=real
            )
        index = _INDICES[self.depth] if self.depth < len(_INDICES) else f"i{self.depth}"
        head, body = "while (1)", loop.body
        if loop.counted:
            head = f"for ({index} = 0; {index} < {self._bound(loop)}; {index}++)"
        outer = self._enter(loop)
        expressions.indices[loop.index] = index
        self.depth += 1
        pending = [c for c in loop.carried if c.next is not c.variable]
        pending.sort(key=lambda c: "s_p".find(expressions.prefixes.get(c.variable, "_")))
        if not loop.counted:
            head, body = self._while(loop)
        expressions.updates.update({c.next: c.variable for c in pending if c.next.args})

        def update() -> None:
            for carried in pending:
                self.page.site = Site(carried.next.address or loop.site.address, loop.site.anchor)
                name = expressions.variable(carried.variable)
                expressions.assign(name, carried.variable, carried.next)

        self.page.site = loop.site
        self._block(head, body, update)
        self.depth -= 1
        del expressions.indices[loop.index]
        expressions.scope = outer

    def _bound(self, loop: Loop) -> str:
        trips, expressions = loop.trips, self.expressions
        if trips is None:
            return "n"
        if not trips.terms:
            return str(trips.constant) if trips.constant > 0 else "n"
        values = self.context.values
        if not trips.loops & expressions.scope:
            return "n"
        moving = tuple(
            (factors, 1 if coefficient > 0 else -1)
            for factors, coefficient in trips.terms
            if all(values.nodes[f].loops & expressions.scope for f in factors)
        )
        if not moving or any(values.nodes[f].op in _ROUNDINGS for fs, _ in moving for f in fs):
            # Rounded to whole vectors: keep only what the bound depends on.
            inside = walk([trips], lambda node: node.op != "load")
            found = [
                n
                for n in inside
                if n.op in ("load", "index", "phi") and n.loops & expressions.scope
            ]
            signs = {f[0]: c for n in walk([trips]) if n.op == "sum" for f, c in n.terms}
            moving = tuple(
                sorted(((n.id,), -1 if signs.get(n.id, 1) < 0 else 1) for n in found[:2])
            )
        text = expressions.text(values.polynomial(moving, 0), limit=3) if moving else "n"
        return f"n - {text[1:]}" if text.startswith("-") else text

    def _while(self, loop: Loop) -> tuple[str, list[Statement]]:
        """A test at either end of the body is the loop's condition, rotated or not."""
        shown = [statement for statement in loop.body if shows(statement)]
        for statement in shown[:1] + shown[-1:]:
            if isinstance(statement, If):
                arms = [
                    [s for s in arm if shows(s) and not isinstance(s, Assign)]
                    for arm in bodies(statement)
                ]
                if sorted(map(len, arms)) == [0, 1] and isinstance((arms[0] or arms[1])[0], Break):
                    values = self.context.values
                    condition = (
                        values.negate(statement.condition) if arms[0] else statement.condition
                    )
                    table = {c.next: c.variable for c in loop.carried if c.next.args}
                    if statement is not shown[0] or len(shown) == 1:
                        condition = values.substitute(condition, table, loop.bit)
                    rest = [other for other in loop.body if other is not statement]
                    return f"while ({self.expressions.text(condition)})", rest
        return "while (1)", loop.body


_ROUNDINGS = ("shr", "div", "and", "select", "max", "min", "join", "after")
