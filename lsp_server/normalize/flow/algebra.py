"""Builds values in canonical form, so that the idioms of different compilers meet."""

import operator
import struct
from collections.abc import Callable
from math import frexp

from lsp_server.binary.image import Image
from lsp_server.normalize.flow.float_idioms import against_infinity, is_doubled_half
from lsp_server.normalize.flow.values import Node, Values, alignment, atoms
from lsp_server.normalize.lift.instruction import ALWAYS, EQUAL, GREATER, LESS, mirrored

_BITWISE: dict[str, Callable[[int, int], int]] = {
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
}
_COMMUTATIVE = ("and", "or", "xor", "max", "min", "fadd", "fmul", "fmax", "fmin")
FLOAT_OPERATIONS = frozenset(
    ("fadd", "fsub", "fmul", "fdiv", "fneg", "fabs", "sqrt", "round", "fmax", "fmin", "to_float")
)
_SIGN_BITS = (-(1 << 63), -(1 << 31), 1 << 31, -0x7FFFFFFF80000000)
_MAGNITUDES = ((1 << 63) - 1, (1 << 31) - 1, 0x7FFFFFFF7FFFFFFF)
_REALIGNED = 1 << 20


class Algebra(Values):
    def __init__(self, image: Image, loop_count: int, *, fortran: bool, optimised: bool) -> None:
        super().__init__()
        self.loop_count = loop_count
        self.image = image
        self.fortran = fortran
        self.optimised = optimised
        self.stack = self.node("stack")
        self.origin = self.node("origin")
        """Address 0 of the image: every global is an offset from it."""
        self.escaped: set[Node] = set()
        """In unoptimised code, the sums that were stored or passed on, and may be addresses."""
        self.named: set[int] = set()
        """Where the variables of unoptimised C++ start in the frame."""
        self.scalars: set[int] = set()
        """Where optimised code keeps scalars. An aggregate of another scope may lie there too."""
        self.statics: dict[int, bytes] = {}
        """The content of variables that are taken for constants, by address."""
        self.anchors: dict[Node, int] = {}
        """In unoptimised code, the constant of a sum without the constants of its subscripts.

        So `a[i - 1]` is known to be in `a`, and not at the end of what lies before `a`.
        """

    def global_address(self, address: int) -> Node:
        return self.polynomial(self.origin.terms, address)

    def load(self, address: Node, size: int) -> Node:
        if address.terms == self.origin.terms or not address.terms:
            if address.constant in self.image.pointers:
                return self.global_address(self.image.pointers[address.constant])
            data = self.statics.get(address.constant) or self.image.constant(address.constant, 8)
            if len(data := data[:size]) == min(size, 8):
                return self.integer(int.from_bytes(data, "little", signed=size >= 4))
        return self.node("load", (address,), min(size, 8))

    def binary(self, op: str, left: Node, right: Node) -> Node:
        if op == "add":
            return self.add(left, right)
        if op == "sub":
            return self._remainder(left, right) or self.subtract(left, right)
        if op == "mul":
            return self.multiply(left, right)
        if op in _BITWISE:
            return self._bitwise(op, left, right)
        if not right.terms and op in ("shl", "shr") and 0 <= right.constant <= 64:
            if op == "shl":
                return self.scale(left, 1 << right.constant)
            if not left.terms:
                return self.integer(left.constant >> right.constant)
            exact = self.divide(self._unrounded(left), self.integer(1 << right.constant))
            return exact or self.node(op, (left, right))
        if op == "shl" and any(x.op == "index" and not x.loops & right.loops for x in atoms(left)):
            return self.multiply(left, self.node(op, (self.one, right)))  # a stride
        if op == "div" and (quotient := self.divide(left, right)):
            return quotient
        if op in ("max", "min") and not (gap := self.subtract(left, right)).terms:
            return left if (gap.constant > 0) == (op == "max") else right
        return self.node(op, self._ordered(op, left, right))

    def _unrounded(self, value: Node) -> Node:
        """A signed division first adds to a negative number, which is idle if nothing remains."""
        if value.op == "select" and value.args[1].terms == value.args[2].terms:
            test, *arms = value.args
            is_sign = test.op == "compare" and test.args[1] is self.zero and test.args[0] in arms
            return test.args[0] if is_sign and test.args[0] is min(arms, key=_constant) else value
        for part in value.args if value.op == "sum" else ():
            is_sign = part.op == "shr" and part.args[1].constant in (31, 63)
            if is_sign and self.subtract(value, part) is part.args[0]:
                return part.args[0]
        return value

    def _remainder(self, left: Node, right: Node) -> Node | None:
        """`x - x / m * m` is `x % m`, for which AArch64 has no instruction."""
        for part in right.args if right.op == "sum" else ():
            is_quotient = part.op == "div" and part.args[0] is left
            if is_quotient and self.multiply(part, part.args[1]) is right:
                return self.node("mod", part.args)
        return None

    @staticmethod
    def _ordered(op: str, left: Node, right: Node) -> tuple[Node, Node]:
        swap = op in _COMMUTATIVE and (not left.terms, left.id) > (not right.terms, right.id)
        return (right, left) if swap else (left, right)

    def _bitwise(self, op: str, left: Node, right: Node) -> Node:
        left, right = self._ordered(op, left, right)
        if left is right:
            return self.zero if op == "xor" else left
        if right.terms:
            return self.node(op, (left, right))
        mask = right.constant
        if not left.terms:
            return self.integer(_BITWISE[op](left.constant, mask))
        if mask == 0:
            return self.zero if op == "and" else left
        if op == "xor" and mask == 1 and is_condition(left):
            return self.negate(left)
        if op == "and":
            if mask == -1 or (mask & 1 and is_condition(left)):
                return left
            if left.op == "load" and mask == (1 << 8 * left.data) - 1:
                return left
            if mask == 0xFF and _may_be_byte(left):
                return left
            if left.op == "and" and not left.args[1].terms:
                return self._bitwise(op, left.args[0], self.integer(left.args[1].constant & mask))
            if left.terms == self.stack.terms and -8 <= mask < 0:  # the stack is aligned so far
                return self.polynomial(left.terms, left.constant & mask)
            if left.terms == self.stack.terms and mask < 0:
                # A realigned frame lies at an unknown distance, so it is moved out of the way.
                return self.polynomial(left.terms, (left.constant & mask) - _REALIGNED)
        elif 0 < mask < alignment(left):
            return self.add(left, right)  # the bits are known to be clear
        return self.node(op, (left, right))

    def bits(self, op: str, left: Node, right: Node) -> Node:
        """A bitwise operation in a vector register: mostly a sign change or a blend."""
        if op == "andn":
            if is_condition(left):
                return self.select(left, self.zero, right)
            return self._bitwise("and", self.invert(left), right)
        for one, other in ((left, right), (right, left)):
            if op == "xor" and not other.terms and other.constant in _SIGN_BITS:
                return self.floating("fneg", 8, one)
            if op == "and" and not other.terms and other.constant in _MAGNITUDES:
                return self.floating("fabs", 8, one)
            if op == "and" and is_condition(one) and not is_condition(other):
                return self.select(one, other, self.zero)
            blends = op == "or" and one.op == other.op == "select" and one.args[0] is other.args[0]
            if blends and one.args[2] is other.args[1] is self.zero:
                return self.select(one.args[0], one.args[1], other.args[2])
        if op != "or" and "phi" in (left.op, right.op):
            return self.node("bits", (left, right), op)  # it may yet turn out to be a constant
        return self._bitwise(op, left, right)

    def second_word(self, value: Node, depth: int = 4) -> Node:
        """The other of two 32-bit lanes, as far as it can be told from the first."""
        if value.op == "load" and value.data == 8:
            return self.load(self.add(value.args[0], self.integer(4)), 4)
        if depth and is_single(value):
            return self.rebuild(value, lambda arg: self.second_word(arg, depth - 1))
        if depth and value.op == "select":
            test, *arms = value.args
            return self.select(test, *(self.second_word(arm, depth - 1) for arm in arms))
        return value

    def invert(self, value: Node) -> Node:
        return self.subtract(self.integer(-1), value)

    def floating(self, op: str, size: int, *args: Node) -> Node:
        if op != "to_float":
            args = tuple([self.as_float(arg, size) for arg in args])
        if op == "fneg" and args[0].op == "fneg":
            return args[0].args[0]
        if op == "fdiv" and args[1].op == "real" and abs(frexp(float(args[1].data))[0]) == 0.5:
            op, args = "fmul", (args[0], self.node("real", (), f"{1 / float(args[1].data):.6g}"))
        if op in ("fneg", "fabs"):
            return self.node(op, args, 0)  # a mask does not tell the precision
        return self.node(op, self._ordered(op, *args) if len(args) == 2 else args, size)

    def as_float(self, value: Node, size: int) -> Node:
        if value.terms:
            return value
        size = min(size, 8)
        bits = (value.constant % (1 << 8 * size)).to_bytes(size, "little")
        number = struct.unpack({2: "<e", 4: "<f"}.get(size, "<d"), bits.ljust(2, b"\0"))[0]
        return self.node("real", (), f"{number:.6g}")

    def compare(self, outcomes: int, size: int, left: Node, right: Node) -> Node:
        """`size` is that of a floating-point comparison, or 0."""
        if size:
            left, right = self.as_float(left, size), self.as_float(right, size)
            if self.fortran and (outcome := against_infinity(left, right, outcomes)) is not None:
                return self.integer(outcome)
        elif left.terms == right.terms:
            difference = left.constant - right.constant
            outcome = LESS if difference < 0 else GREATER if difference else EQUAL
            return self.one if outcomes & outcome else self.zero
        elif is_condition(left) and not right.terms and right.constant in (0, 1):
            if_false, if_true = (EQUAL, GREATER) if right is self.zero else (LESS, EQUAL)
            if bool(outcomes & if_false) != bool(outcomes & if_true):
                return left if outcomes & if_true else self.negate(left)
        elif (
            right is self.zero
            and outcomes in (EQUAL, LESS | GREATER)
            and (holds := self._truth(left))
        ):
            return self.negate(holds) if outcomes == EQUAL else holds
        if outcomes in (0, ALWAYS):
            return self.one if outcomes else self.zero
        if left.op in ("int", "real") or (right.op not in ("int", "real") and left.id > right.id):
            left, right, outcomes = right, left, mirrored(outcomes)
        return self.node("compare", (left, right), (outcomes, size))

    def _truth(self, flag: Node) -> Node | None:
        """Unoptimised C++ works out `!b` and `a && b` in a byte, and then tests that."""
        unequal = LESS | GREATER
        if self.optimised:
            return None
        if flag.op == "and" and (flipped := widened(flag)).op == "xor":
            is_not = flipped.args[1] is self.one
            return self.compare(EQUAL, 0, flipped.args[0], self.zero) if is_not else None
        if flag.op != "select" or self.zero not in flag.args[1:]:
            return None
        condition, taken, other = flag.args
        if taken is self.zero:
            condition, taken = self.negate(condition), other
        holds = self.compare(unequal, 0, taken, self.zero)
        return condition if holds is self.one else self._bitwise("and", condition, holds)

    def negate(self, condition: Node) -> Node:
        if condition.op == "compare":
            return self.node(
                "compare", condition.args, (ALWAYS ^ condition.data[0], condition.data[1])
            )
        if not condition.terms:
            return self.zero if condition.constant else self.one
        return condition.args[0] if condition.op == "not" else self.node("not", (condition,))

    def conjuncts(self, condition: Node) -> list[Node]:
        """The conditions that all hold if it does."""
        parts = list(condition.args) if condition.op == "and" else []
        if condition.op == "not" and condition.args[0].op == "or":
            parts = [self.negate(part) for part in condition.args[0].args]
        elif condition.op == "compare" and condition.data == (LESS | GREATER, 0):
            flags, zero = condition.args
            parts = list(flags.args) if flags.op == "and" and zero is self.zero else []
        return [found for part in parts for found in self.conjuncts(part)] or [condition]

    def select(self, condition: Node, taken: Node, other: Node) -> Node:
        if taken is other or not condition.terms:
            return taken if condition.constant else other
        if {taken, other} == {self.zero, self.one}:
            return condition if taken is self.one else self.negate(condition)
        if condition.op == "not":
            return self.select(condition.args[0], other, taken)
        guards_extreme = condition.op == "isnan" and other.op in ("fmin", "fmax")
        if guards_extreme and {*other.args} == {taken, *condition.args}:
            return other  # clang's `fmin` and `fmax`
        if either := self._either_idiom(condition, taken, other):
            return either
        if condition.op == "compare":
            outcomes, size = condition.data
            if outcomes & GREATER:
                return self.select(self.negate(condition), other, taken)
            if not size and "select" in (taken.op, other.op):
                arms = (
                    self._decided(taken, condition, outcomes),
                    self._decided(other, condition, ~outcomes),
                )
                if arms != (taken, other):
                    return self.select(condition, *arms)
            if idiom := self._idiom(outcomes, size, condition.args, taken, other):
                return idiom
            if guarded := self._guarded_idiom(condition, taken, other):
                return guarded
        if is_condition(taken) and other is self.zero:
            return self._bitwise("and", condition, taken)
        if is_condition(other) and taken is self.one:
            return self._bitwise("or", condition, other)
        return self.node("select", (condition, taken, other))

    def _decided(self, value: Node, first: Node, outcomes: int) -> Node:
        """After `a == b` and `a < b` have failed, a third test of these integers is certain.

        A second one is not taken for certain: an inner loop or a callee may have changed `a`.
        """
        second = _retest(value, first)
        if not second or not first.args[1].terms:
            return value
        arms = []
        for arm, left in zip(value.args[1:], (outcomes & second, outcomes & ~second), strict=True):
            third = _retest(arm, first)
            is_certain = third and (left & ALWAYS).bit_count() == 1
            arms.append(arm.args[1 if left & third else 2] if is_certain else arm)
        return self.select(value.args[0], *arms) if arms != [*value.args[1:]] else value

    def _either_idiom(self, condition: Node, taken: Node, other: Node) -> Node | None:
        """`m < x || odd ? x : m` is `odd ? x : max(x, m)`. Fortran at -O0 tests both at once."""
        if condition.op == "compare" and condition.data == (EQUAL, 0):
            if condition.args[1] is not self.zero:
                return None
            condition, taken, other = condition.args[0], other, taken
        for test, odd in (condition.args, condition.args[::-1]) if condition.op == "or" else ():
            if test.op == "compare" and {*test.args} == {taken, other}:
                is_odd = self.compare(LESS | GREATER, 0, odd, self.zero)
                return self.select(is_odd, taken, self.select(test, taken, other))
        return None

    def _guarded_idiom(self, condition: Node, taken: Node, other: Node) -> Node | None:
        """`x < m && ok ? x : m` is `ok ? min(x, m) : m`, whichever test comes first."""
        for inner, kept in ((taken, other), (other, taken)):
            if inner.op == "select" and kept in inner.args[1:] and kept in condition.args:
                test, *arms = inner.args
                if {*arms} == {*condition.args} and condition.data[0] != EQUAL:
                    pairs = [(arm, kept) if inner is taken else (kept, arm) for arm in arms]
                    return self.select(test, *(self.select(condition, *pair) for pair in pairs))
        return None

    def _idiom(
        self, outcomes: int, size: int, compared: tuple[Node, ...], taken: Node, other: Node
    ) -> Node | None:
        left, right = compared
        if outcomes == EQUAL:
            # gfortran replaces a descriptor's stride of 0 by 1. Any stride keeps elements apart,
            # and nearly all are 1.
            is_stride = (right, taken, other) == (self.zero, self.one, left) and (
                left.op == "load" or not left.loops
            )
            if self.fortran and is_stride:
                return self.one
            # Where `i == j` holds, the optimiser writes either for the other.
            gap = self.subtract(left, right)
            is_same = not size and gap.terms and self.divide(self.subtract(taken, other), gap)
            return other if is_same else None
        if size:
            taken, other = self.as_float(taken, size), self.as_float(other, size)
        elif right is self.zero and other.op == "to_float" and is_doubled_half(taken):
            return other
        if {taken, other} == {left, right}:
            name = "min" if taken is left else "max"
            if size:
                return self.floating(f"f{name}", size, left, right)
            return self.binary(name, left, right)
        if not size and {widened(left), widened(right)} == {widened(taken), widened(other)}:
            name = "min" if widened(taken) is widened(left) else "max"
            return self.binary(name, widened(left), widened(right))
        if not size and not right.terms and outcomes == LESS | EQUAL:
            bound = self.integer(right.constant + 1)  # x <= 0 ? 1 : x
            if {taken, other} == {left, bound}:
                return self.binary("min" if taken is left else "max", left, bound)
        if other is left and size and taken.op == "fneg" and taken.args[0] is left:
            return self.floating("fabs", size, left)
        if other is left and right is self.zero and taken is self.scale(left, -1):
            return self.node("abs", (left,))
        return None

    def after(self, bit: int, value: Node, outer: int) -> Node:
        """A value of the loop `bit`, as its last iteration left it."""
        if not value.loops & bit:
            return value
        if value.op == "sum":
            return self.expand(value, lambda atom: self.after(bit, atom, outer))
        node = self.node("after", (value,), (bit, outer))
        node.loops = outer
        return node

    def rebuild(self, node: Node, replace: Callable[[Node], Node]) -> Node:
        """The same operation on replaced arguments."""
        op = node.op
        if op == "sum":
            self.address = node.address
            result = self.expand(node, replace)
            if node in self.anchors and result.terms[1:]:
                self.anchors.setdefault(result, self.anchors[node])
            return result
        args = tuple([replace(arg) for arg in node.args])
        if args == node.args:
            return node
        self.address = node.address
        if op == "load":
            return self.load(args[0], node.data)
        if op == "compare":
            return self.compare(*node.data, *args)
        if op == "select":
            return self.select(*args)
        if op == "not":
            return self.negate(args[0])
        if op == "bits":
            return self.bits(node.data, *args)
        if op == "after":
            return self.after(node.data[0], args[0], node.data[1])
        if op in FLOAT_OPERATIONS:
            return self.floating(op, node.data or 8, *args)
        if op in ("and", "or", "xor", "shl", "shr", "div", "max", "min"):
            return self.binary(op, *args)
        return self.node(op, args, node.data)

    def substitute(self, value: Node, table: dict[Node, Node], loops: int = -1) -> Node:
        """Replaces nodes, and extends `table` as a memo. Only what varies in `loops` is visited."""
        if result := table.get(value):
            return result
        if not value.args or (loops != -1 and not value.loops & loops):
            return value
        result = table[value] = self.rebuild(value, lambda arg: self.substitute(arg, table, loops))
        return result


def is_single(value: Node) -> bool:
    return value.op in FLOAT_OPERATIONS and value.data == 4


def is_condition(value: Node) -> bool:
    if value.op in ("and", "or", "xor"):
        return all(arg.op in ("compare", "not", "and", "or") for arg in value.args) and (
            is_condition(value.args[0])
        )
    return value.op in ("compare", "not", "isnan")


def _retest(value: Node, test: Node) -> int:
    """If it is chosen by comparing the same integers, the outcomes that take its first arm."""
    inner = value.args[0] if value.op == "select" else value
    is_same = inner is not value and inner.op == "compare" and inner.args == test.args
    return inner.data[0] if is_same and not inner.data[1] else 0


def _may_be_byte(value: Node, depth: int = 4) -> bool:
    """Whether it looks like a bool or a char."""
    if value.op == "select":
        return depth > 0 and all(_may_be_byte(arm, depth - 1) for arm in value.args[1:])
    is_flag = is_condition(value) or (not value.terms and value.constant in (0, 1))
    return is_flag or value.op in ("result", "join")


def widened(value: Node) -> Node:
    is_low_part = value.op == "and" and value.args[1].constant in (0xFF, 0xFFFF)
    return value.args[0] if is_low_part else value


def _constant(value: Node) -> int:
    return value.constant
