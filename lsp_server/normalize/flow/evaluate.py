"""The value of a template in a state, and the memory model.

A cell is memory at a fixed address: a stack slot, a global, or a field behind an unchanging
pointer. Cells are tracked like registers, which is what makes -O0 look like -O2. Distinct
addresses are taken not to overlap; every access off the stack is also put on record, so that
dependence analysis can check that.
"""

from bisect import bisect_right
from collections.abc import Sequence

from lsp_server.binary.image import Range
from lsp_server.normalize.flow import unordered
from lsp_server.normalize.flow.algebra import FLOAT_OPERATIONS, Algebra, is_single
from lsp_server.normalize.flow.doubts import Doubts
from lsp_server.normalize.flow.float_idioms import X87_BYTES, extended
from lsp_server.normalize.flow.liveness import Cell, Touch
from lsp_server.normalize.flow.values import Node, Terms, atoms, walk
from lsp_server.normalize.lift.instruction import EQUAL, FLAGS, LESS, Instruction, Template
from lsp_server.normalize.loopnest.statements import Read, Site, Statement, Store

Key = int | Cell
State = dict[Key, Node]

_FIRST_ELEMENTS = 3
_SCALAR_BYTES = 8
_EXTENSIONS = ("cdqe", "movsxd", "sxtw")
_NEAR = 5
_BINARY = frozenset(
    ("sub", "mul", "and", "or", "xor", "shl", "shr", "div", "mod", "max", "min", "rotate")
)


class Evaluator:
    def __init__(self, values: Algebra, aggregates: Sequence[Range]) -> None:
        """`aggregates` are the arrays and structures in the frame, sorted."""
        self.values = values
        self.aggregates = aggregates
        self.frames = {values.stack.terms}
        """The stack pointer on entry, and after each `alloca`."""
        self.counters: set[Cell] = set()
        """Cells that step by 1. Fortran passes them by reference, but no callee may set them."""
        self.homes: dict[Node, Cell] = {}
        """The cell of each value that a callee may have left, and of a register's saved copy."""
        self.halves: dict[Node, Node] = {}
        """For a single-precision number that was read with the next as one word, that one."""
        self.state: State = {}
        self.recent: dict[Node, Node] = {}
        """What was stored outside cells, earlier in this iteration."""
        self.written: set[Node] = set()
        """All the addresses outside cells that were stored to."""
        self.statements: list[Statement] = []
        self.touches: list[Touch] = []
        self.has_called = False
        """Whether it has passed a callee that may write anywhere."""
        self.has_text = False
        """Whether `recent` may have the length of a text."""
        self.doubts = Doubts()
        self.code: Sequence[tuple[int, Instruction]] = ()
        """That of the block that is being run."""
        self.address = 0
        self.anchor: int | None = None

    def initial(self, key: Key) -> Node:
        if isinstance(key, int):
            return self.values.node("argument", (), key)
        return self.values.load(self.values.polynomial(*key), 8)

    def value(self, template: Template) -> Node:
        op, values = template[0], self.values
        if op == "reg":
            return self.state.get(template[1]) or self.initial(template[1])
        if op == "int":
            return values.integer(template[1])
        if op == "add":
            second = template[2]
            left = self.scalar(template[1])
            right = values.integer(second[1]) if second[0] == "int" else self.scalar(second)
            total = values.add(left, right)
            return total if values.optimised else self._anchored("add", left, right, total)
        if op == "load":
            return self.load(self.scalar(template[1]), template[2])
        if op == "low":
            return self.scalar(template[1])
        if op == "high":
            whole = self.value(template[1])
            return whole.args[1] if whole.op == "pair" else whole
        if op in _BINARY:
            left, right = self.scalar(template[1]), self.scalar(template[2])
            if op in ("and", "or") and "compare" in (left.op, right.op):
                return unordered.combined(op, left, right, values)
            total = values.binary(op, left, right)
            return total if values.optimised else self._anchored(op, left, right, total)
        if op == "flags":
            return values.node(
                op, (self.scalar(template[2]), self.scalar(template[3])), template[1]
            )
        if op == "flag":
            return self._condition(template[1], self.state.get(FLAGS) or self.initial(FLAGS))
        if op == "pc":
            return values.global_address(self.address + template[1])
        if op == "global":
            return values.global_address(template[1])
        if op == "page":
            return values.global_address((self.address & ~0xFFF) + template[1])
        return self._compound(op, template)

    def _anchored(self, op: str, left: Node, right: Node, total: Node) -> Node:
        """A subscript is scaled before it is added to its array's address."""
        values = self.values
        if total.op == "sum" and total.terms not in (*self.frames, values.origin.terms):
            first, second = (values.anchors.get(x, x.constant) for x in (left, right))
            is_sum = op in ("add", "sub") and left is not right
            values.anchors[total] = (first + second if op == "add" else first - second) * is_sum
        return total

    def scalar(self, template: Template) -> Node:
        value = (template[0] == "reg" and self.state.get(template[1])) or self.value(template)
        return value.args[0] if value.op == "pair" else value

    def _compound(self, op: str, template: Template) -> Node:
        values = self.values
        if op == "flags_if":
            return values.node(op, (self.scalar(template[1]), self.value(template[2])))
        if op == "unordered":
            sides = self.value(template[1]).args
            return values.node("isnan", tuple([side for side in sides if side.terms] or sides)[:1])
        args = [self.scalar(part) for part in template[1:] if type(part) is tuple]
        if op == "float":
            return values.floating(template[1], template[2], *args)
        if op == "pair":
            return args[0] if args[0] is args[1] else values.node(op, tuple(args))
        if op == "compare":
            return self._compare(template[1], template[2], *args)
        if op == "select":
            return unordered.select(args[0], args[1], args[2], values)
        if op == "bits":
            return values.bits(template[1], *args)
        if op == "apart":
            return self._apart(args[0], args[1], template[1])
        if op == "equal_words":
            return self._equal_words(args[0], args[1])
        if op == "greater":
            return self._greater(args[0])
        if op == "word":
            return values.first_word(args[0])
        if op == "second":
            return values.second_word(args[0])
        if op == "not":
            return values.negate(args[0])
        if op == "neg":
            return values.scale(args[0], -1)
        if op == "invert":
            return values.invert(args[0])
        return values.node(op, tuple(args))

    def _apart(self, left: Node, right: Node, size: int) -> Node:
        """Two shuffles of one vector are modelled alike, but picked different elements."""
        values = self.values
        if right.op != "load" or right.terms[0] not in left.terms:
            return left
        neighbour = values.load(values.add(right.args[0], values.integer(size)), right.data)
        return values.add(values.subtract(left, right), neighbour)

    def _equal_words(self, left: Node, right: Node) -> Node:
        """`a - min(a, b) == 0` is `a <= b`."""
        values = self.values
        for least in (x for x in left.args if x.op == "min" and right is values.zero):
            for own, other in (least.args, least.args[::-1]):
                if values.add(left, least) is own:
                    return values.compare(LESS | EQUAL, 0, own, other)
        return self._compare(EQUAL, 0, left, right)

    def _greater(self, total: Node) -> Node:
        """`a + b - min(a, b)` is their maximum."""
        values = self.values
        for least in (x for x in total.args if x.op == "min" and total.op == "sum"):
            if values.add(total, least) is values.binary("add", *least.args):
                return values.binary("max", *least.args)
        return total

    def _condition(self, outcomes: int, flags: Node) -> Node:
        values = self.values
        if flags.op == "flags":
            return self._compare(outcomes, flags.data, *flags.args)
        if flags.op == "flags_if":
            return values.binary("and", flags.args[0], self._condition(outcomes, flags.args[1]))
        if flags.op == "select":
            taken, other = (self._condition(outcomes, arm) for arm in flags.args[1:])
            return values.select(flags.args[0], taken, other)
        return values.compare(outcomes, 0, flags, values.zero)

    def _compare(self, outcomes: int, size: int, left: Node, right: Node) -> Node:
        """Two loads of an element are one value here, but a store or a call may lie between."""
        values = self.values
        called = self.has_called and not size
        is_repeated = left.terms == right.terms and left.args and (self.written or called)
        loads = (x for x in walk([left] if is_repeated else []) if x.op == "load")
        is_changed = any(called or load.args[0] in self.written for load in loads)
        if is_changed or (left is right and left.terms and not size and self._has_just_cut()):
            right = values.node("add", (right, values.zero))
        return values.compare(outcomes, size, left, right)

    def _has_just_cut(self) -> bool:
        """Integers have no width here, so `x == (int) x` would seem to be certain."""
        before = [instruction for at, instruction in self.code if at < self.address]
        return any(x.mnemonic.lower() in _EXTENSIONS for x in before[-_NEAR:])

    def cell(self, address: Node) -> Cell | None:
        terms = address.terms
        if address.loops or len(terms) > 1 or (terms and (terms[0][1] != 1 or terms[0][0][1:])):
            return None
        return terms, address.constant

    def is_private(self, address: Node) -> bool:
        """Whether this is a scalar in a frame, which only this code can reach."""
        if address.terms not in self.frames:
            return False
        return self.aggregate_at(address) is None

    def aggregate_at(self, address: Node) -> Range | None:
        if not self.aggregates or address.terms != self.values.stack.terms:
            return None
        index = bisect_right(self.aggregates, (address.constant, 1 << 62)) - 1
        inside = index >= 0 and address.constant < self.aggregates[index][1]
        return self.aggregates[index] if inside else None

    def _points_into_frame(self, choice: Node, depth: int = 3) -> bool:
        return any(
            self._points_into_frame(arm, depth - 1)
            if arm.op == "select" and depth
            else arm.terms in self.frames
            for arm in choice.args[1:]
        )

    def load(self, address: Node, size: int) -> Node:
        if address.op == "select":  # std::max and its kin return a reference
            condition, taken, other = address.args
            if "select" not in (taken.op, other.op) or self._points_into_frame(address):
                return self.values.select(condition, self.load(taken, size), self.load(other, size))
        cell = self.cell(address)
        if cell:
            self.touches.append((cell, "read"))
        value = self.state.get(cell) if cell else self.recent.get(address)
        if value and cell and value.op == "int" and self._is_replaced(cell, size):
            value = None
        if value and cell and not self.values.optimised and self._is_exposed(address):
            self.doubts.read(cell, value, self.values.node("load", (address,), min(size, 8)))
        if value and cell and size == 8 and is_single(value):
            self.halves[value] = self.state.get((cell[0], cell[1] + 4), value)
        if value and cell and size == 8 and value.op == "load" and value.data == 4:
            following = self.values.load(self.values.add(value.args[0], self.values.integer(4)), 4)
            second = None if self.values.optimised else self.state.get((cell[0], cell[1] + 4))
            if second is following:
                value = self.values.load(value.args[0], 8)  # two fields were put together again
            elif second:  # as in a conjugate
                self.halves[value] = second
        if value is None and cell and size == 4:
            whole = self.state.get((cell[0], cell[1] - 4))
            if whole is not None and whole.op == "load" and whole.data == 8:
                # Two 32-bit fields were copied as one word.
                value = self.values.load(self.values.add(whole.args[0], self.values.integer(4)), 4)
        if value is None:
            value = self.values.load(address, size)
            if value.op == "int" and size == X87_BYTES:
                bits = int.from_bytes(self.values.image.constant(address.constant, size), "little")
                return extended(bits, self.values)
            if value.op != "load":
                return value
        if not self.is_private(address):
            self.statements.append(Read(Site(self.address, self.anchor), address, size))
        return value

    def _is_exposed(self, address: Node) -> bool:
        return address in self.values.escaped or not self.is_private(address)

    def _is_replaced(self, cell: Cell, size: int) -> bool:
        is_shared = cell[0] not in self.frames and self.doubts.has_alias(cell, size)
        return is_shared or cell in self.doubts.stale

    def cells_in(self, terms: Terms, start: int, end: float) -> list[Cell]:
        """Those in these bytes that have a value."""
        cells = (key for key in self.state if type(key) is tuple and key[0] == terms)
        return [cell for cell in cells if start <= cell[1] < end]

    def spoil(self, terms: Terms, start: int, end: float) -> None:
        """Has the numbers in these bytes read again."""
        self.doubts.stale.update(self.cells_in(terms, start, end))

    def escape(self, pointers: list[Node]) -> None:
        values = self.values
        for value in () if values.optimised else pointers:
            if values.stack in value.args or values.origin in value.args:
                values.escaped.add(value)

    def _spoil_elements(self, address: Node, size: int) -> None:
        """All those of a declared local array, and the first few of any other.

        Further on, a cell is more likely another field or variable than an element.
        """
        stack = self.values.stack
        if stack in address.args and not any(atom.op == "phi" for atom in address.args):
            second = self.values.polynomial(stack.terms, address.constant + size)
            if array := self.aggregate_at(second):
                self.spoil(stack.terms, *array)
        for term in (term for term in address.terms if term[1] == 1):
            for offset in range(address.constant, address.constant + _FIRST_ELEMENTS * size, size):
                cell = (term,), offset
                if cell in self.state and not self._is_scalar(self.values.polynomial(*cell)):
                    self.doubts.stale.add(cell)

    def _is_scalar(self, address: Node) -> bool:
        values = self.values
        symbol = address.terms == values.origin.terms and values.image.object_at(address.constant)
        return symbol.size <= _SCALAR_BYTES if symbol else self.is_private(address)

    def store(self, address: Node, value: Node, size: int, *, atomic: bool = False) -> None:
        first, second = value.args if value.op == "pair" else (value, value)
        if address.op == "select" and self._points_into_frame(address):
            condition, taken, other = address.args
            for arm, test in ((taken, condition), (other, self.values.negate(condition))):
                self.store(arm, self.values.select(test, first, self.load(arm, size)), size)
            return
        cell = self.cell(address)
        if self.has_text and (address.terms not in self.frames or size == 1):
            for text in [key for key in self.recent if key.op == "length"]:
                del self.recent[text]
        self.escape([first])
        self.doubts.written(cell, elsewhere=address.terms not in self.frames)
        is_pointed_to = not (self.values.fortran or self.values.stack in atoms(address))
        if is_pointed_to and first.op not in (*FLOAT_OPERATIONS, "real", "load"):
            self.doubts.integer_written(address, size)
        if first.terms in self.frames and not self.is_private(address):
            self.touches.append(((first.terms, first.constant), "keep"))
            self.doubts.kept.add((first.terms, first.constant))
        if cell is None:
            self.recent[address] = first
            self.written.add(address)
            self._spoil_elements(address, size)
        else:
            self.touches.append((cell, "write"))
            old = self.state.get(cell)
            steps = old and old.terms == first.terms and abs(old.constant - first.constant) == 1
            if steps and self.values.fortran and first.loops:
                self.counters.add(cell)
            if first.op == "phi" and isinstance(first.data[1], int):
                self.homes[first] = cell
            self.state[cell] = first
            if size == 8 and self.halves.get(first, first) is not first:
                self.state[cell[0], cell[1] + 4] = self.halves[first]
            elif size == 8 and is_single(first) and self.values.optimised:
                self.state[cell[0], cell[1] + 4] = self.values.second_word(first)
            elif size >= 8:
                self.state.pop((cell[0], cell[1] + 4), None)
            if size >= 16:
                self.state[cell[0], cell[1] + 8] = second
        if not self.is_private(address):
            site = Site(self.address, self.anchor)
            stored = value if size >= 16 else first
            self.statements.append(Store(site, address, stored, size, atomic=atomic))
