"""Says which array an address is in, and what the user calls it."""

from dataclasses import replace
from functools import cached_property

from lsp_server.binary.names import source_names
from lsp_server.binary.program import Variable
from lsp_server.normalize.facts import Array, ArrayKind, Polynomial, Symbol
from lsp_server.normalize.flow.values import Node, by_age
from lsp_server.normalize.loopnest.context import Base, Context
from lsp_server.normalize.loopnest.statements import Call, Loop, Read, Statement, Store, each

_MAX_LEVELS = 4


class Arrays:
    def __init__(self, body: list[Statement], context: Context) -> None:
        self.context = context
        self._body = body
        self.values = context.values
        self.parameters = context.parameters
        self.symbols: dict[int, Symbol] = {}
        self._loops: dict[int, int] = {}
        self._arrays: dict[Base, Array] = {}
        self._allocated = {
            result
            for call in each(body)
            if isinstance(call, Call) and call.known and call.known.token == "alloc"
            for result in call.results
        }

    def add_loop(self, loop: Loop) -> None:
        """Every loop must be added before anything is located."""
        self._loops[loop.bit] = loop.index.id
        self.symbols[loop.index.id] = Symbol("index", frozenset([loop.index.id]))

    def _varies(self, node: Node) -> frozenset[int]:
        if not node.loops:
            return frozenset()
        return frozenset(number for bit, number in self._loops.items() if node.loops & bit)

    def polynomial(self, value: Node) -> Polynomial:
        for factors, _ in value.terms:
            for number in factors:
                if number not in self.symbols:
                    atom = self.values.nodes[number]
                    self.symbols[number] = Symbol(
                        "load" if atom.op == "load" else "value",
                        self._varies(atom),
                        self._name(atom),
                        is_last=atom.op == "after",
                    )
        return (*value.terms, ((), value.constant)) if value.constant else value.terms

    def locate(self, address: Node) -> tuple[Array, tuple[Polynomial, ...]]:
        """Follows pointers that are loaded from tables back to the table."""
        offsets: list[Polynomial] = []
        while True:
            base = self.context.base(address)
            root = base.root
            start = self.values.polynomial(root.terms, base.start)
            if ((root.id,), 1) not in address.terms:
                start = self.values.integer(base.start)
            offsets.insert(0, self.polynomial(self.values.subtract(address, start)))
            if root.op != "load" or not root.loops or len(offsets) == _MAX_LEVELS:
                break
            address = root.args[0]
        if base not in self._arrays:
            self._arrays[base] = self._describe(base)
        return self._arrays[base], tuple(offsets)

    def _describe(self, base: Base) -> Array:
        root = base.root
        array = Array((root.id, base.start), "pointer", self._name(root), varies=self._varies(root))
        if root.op in ("stack", "origin"):
            variable = self.context.variable_at(root, base.start)
            kind: ArrayKind = "local" if root.op == "stack" else "global"
            array = replace(array, kind=kind, name=self._name_at(root, base.start))
            scalar = variable is not None and variable.kind in ("integer", "float", "pointer")
            if variable is None:
                return replace(array, scalar=self._is_imported_scalar(base))
            return replace(
                array,
                scalar=scalar,
                rank=variable.rank,
                strides=variable.strides,
                declared=variable.declared,
                size=None if variable.indirect else variable.size,
                sized=not variable.open_ended,
                derived=base in self.context.doubtful,
            )
        if self._is_allocated(root):
            return replace(array, kind="heap")
        if root.op not in ("load", "argument"):
            return replace(array, derived=True)
        if root in self.parameters or root.op == "argument" or self._is_stack_argument(root):
            array = replace(array, kind="argument")
        if variable := self.parameters.get(root) or self._holder(root):
            scalar = variable.kind in ("integer", "float")
            return replace(
                array,
                restrict=variable.restrict,
                scalar=scalar,
                rank=variable.rank,
                strides=variable.strides,
                declared=variable.declared,
                sized=variable.kind == "aggregate" and not variable.open_ended,
            )
        return array

    def imported_scalar(self, base: Base) -> Variable | None:
        """Its type is unknown, so no clause can be written for it."""
        name = self._name_at(*base) if self._is_imported_scalar(base) else None
        return Variable(name, "aggregate", None, address=base.start) if name else None

    def _is_imported_scalar(self, base: Base) -> bool:
        """Only its use tells that of another file's module variable."""
        is_global = base.root is self.values.origin
        symbol = self.values.image.object_at(base.start) if is_global else None
        return symbol is not None and symbol.imported and base not in self._subscripted

    @cached_property
    def _subscripted(self) -> set[Base]:
        """The globals that are touched elsewhere than at their start."""
        base, origin = self.context.base, self.values.origin
        addresses = {s.address for s in each(self._body) if isinstance(s, Store | Read)}
        return {
            base(address)
            for address in by_age(addresses)
            if address.terms not in ((), origin.terms) or address.constant != base(address).start
        }

    def _is_allocated(self, root: Node) -> bool:
        arms = root.args[1:] if root.op == "select" else (root,)
        return all(arm in self._allocated or not arm.terms for arm in arms)

    def _holder(self, pointer: Node) -> Variable | None:
        """The global pointer, or the Fortran descriptor, that an array's address was read from."""
        if pointer.op != "load":
            return None
        address = pointer.args[0]
        base = self.context.base(address)
        if base.root.op in ("stack", "origin"):
            variable = self.context.variable_at(base.root, address.constant)
            return (
                variable if variable and variable.rank and address.constant == base.start else None
            )
        variable = self.parameters.get(address)
        return variable if variable and variable.kind == "aggregate" and variable.rank else None

    def _is_stack_argument(self, node: Node) -> bool:
        address = node.args[0] if node.op == "load" else None
        return bool(address and address.terms == self.values.stack.terms and address.constant >= 0)

    def _name(self, node: Node) -> str | None:
        if node in self.parameters:
            return self.parameters[node].name
        if node.op == "phi":
            return self.variable_name(node, None)
        if node.op != "load":
            return None
        base = self.context.base(node.args[0])
        if base.root.op in ("stack", "origin"):
            return self._name_at(base.root, base.start or node.args[0].constant)
        owner = self.parameters.get(base.root)
        if owner and node.args[0].terms == base.root.terms:
            members = [name for offset, name in owner.members if offset <= node.args[0].constant]
            if members and members[-1]:
                member = f"%{members[-1].lstrip('.->')}" if self.values.fortran else members[-1]
                return f"{owner.name}{member}".removeprefix("this->")
        return self._name(base.root)

    def _name_at(self, root: Node, offset: int) -> str | None:
        if variable := self.context.variable_at(root, offset):
            return variable.name or None
        symbol = self.values.image.object_at(offset) if root is self.values.origin else None
        return source_names(symbol.name)[0] if symbol else None

    def variable_name(self, variable: Node, home: Node | None) -> str | None:
        key = variable.data[1]
        if isinstance(key, tuple):
            home = self.values.polynomial(*key)
        return self._name(self.values.node("load", (home,), 8)) if home else None
