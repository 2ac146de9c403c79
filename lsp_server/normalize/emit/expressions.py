"""Values as C expressions, with names that say only what kind of thing each is.

`i`, `j`, `k` are loop indices by depth, `a` arrays, `p` pointers that a loop moves, `s` reductions,
`v` other variables, `r` results of calls and `t` temporaries. Byte arrays are `b`. What does not
change within a loop nest is one name there: `x` if it is used as a float, else `n`.
"""

from collections import Counter
from collections.abc import Callable, Hashable

from lsp_server.normalize.emit.subscripts import Dimension, Subscripter
from lsp_server.normalize.flow.algebra import FLOAT_OPERATIONS, is_condition
from lsp_server.normalize.flow.values import Node
from lsp_server.normalize.lift.instruction import EQUAL, GREATER, LESS, mirrored
from lsp_server.normalize.loopnest.context import Base, Context

_ATOM, _UNARY, _PRODUCT, _SUM, _LOOSE = range(5)
_INFIX = {
    "and": "&", "or": "|", "xor": "^", "shl": "<<", "shr": ">>", "div": "/", "mod": "%",
    "mul": "*", "add": "+", "fdiv": "/",
}  # fmt: skip
_RELATIONS = {
    LESS: "<", LESS | EQUAL: "<=", EQUAL: "==", LESS | GREATER: "!=", GREATER: ">",
    GREATER | EQUAL: ">=",
}  # fmt: skip
_VARIABLES = ("phi", "join", "result")
_MAX_DEPTH = 10

Text = tuple[str, int]


class Expressions:
    def __init__(self, context: Context, define: Callable[[str, int | None], None]) -> None:
        """`define` writes an assignment, with its own address if it has one, as the next line."""
        self.context = context
        self.subscripter = Subscripter(context)
        self.define = define
        self.scope = 0
        """The loops that the current statement is in."""
        self.nest = 0
        self.indices: dict[Node, str] = {}
        self.prefixes: dict[Node, str] = {}
        self.aliases: dict[Node, Node] = {}
        self.updates: dict[Node, Node] = {}
        """The next values of carried variables, not yet written."""
        self.uses: Counter[Node] = Counter()
        self.named: dict[Node, str] = {}
        self._names: dict[Hashable, str] = {}
        self._counts: Counter[str] = Counter()
        self._depth = 0

    def is_fixed(self, node: Node) -> bool:
        """Whether it is written as a bare name here."""
        if self.scope:
            return not node.loops & self.scope
        if node.op == "load":  # a scalar passed by reference, or a global one
            address = node.args[0]
            return address.op == "argument" or address.terms in self._frames()
        return node.op in ("argument", "stack", "origin", "index", "unknown") or (
            node.op == "sum" and node.terms in self._frames()
        )

    def _frames(self) -> tuple[object, object]:
        return self.context.values.stack.terms, self.context.values.origin.terms

    def count(self, node: Node) -> None:
        """Notes one use, and the accesses under it. All uses must be noted before writing."""
        if not node.args or self.is_fixed(node):
            return
        self.uses[node] += 1
        if self.uses[node] == 1:
            if node.op == "load":
                self.count_access(node.args[0], node.data)
            else:
                for arg in node.args:
                    self.count(arg)

    def count_access(self, address: Node, size: int) -> None:
        self.subscripter.note(address, size, self.scope, self.nest)
        for atom in address.args if address.op == "sum" else (address,):
            if atom.loops & self.scope or (
                not self.scope and atom is self.context.base(address).root
            ):
                self.count(atom)

    def name(self, key: Hashable, prefix: str) -> str:
        if key not in self._names:
            self._names[key] = f"{prefix}{self._counts[prefix]}"
            self._counts[prefix] += 1
        return self._names[key]

    def variable(self, node: Node) -> str:
        for _ in range(len(self.aliases)):
            if node not in self.aliases:
                break
            node = self.aliases[node]
        return self.name(node, self.prefixes.get(node, "r" if node.op == "result" else "v"))

    def text(self, node: Node, *, real: bool = False, limit: int = _LOOSE) -> str:
        text, level = self._text(node, real)
        return f"({text})" if level > limit else text

    def _text(self, node: Node, real: bool) -> Text:
        op = node.op
        if op == "int" and real:
            size = 4 if -(1 << 31) <= node.constant < 1 << 32 else 8  # no double is so small
            return self._text(self.context.values.as_float(node, size), real)
        if op == "int":
            return _number(node)
        if op == "real":
            return _real(node.data)
        if node in self.named:
            return self.named[node], _ATOM
        if node in self.indices:
            return self.indices[node], _ATOM
        if op in _VARIABLES and not (
            op == "join" and self.is_fixed(node) and node not in self.aliases
        ):
            return self.variable(node), _ATOM
        if op == "after" and node.args[0].op in _VARIABLES:
            return self.variable(node.args[0]), _ATOM
        if not node.args or op in ("after", "changed") or self.is_fixed(node):
            varies = node.loops & self.scope or (op in ("after", "changed") and not self.scope)
            return self.name(node, "v" if varies else "x" if real else "n"), _ATOM
        if node in self.updates:
            self.assign(self.variable(self.updates[node]), self.updates.pop(node), node)
            return self.named[node], _ATOM
        if op == "compare" and all(self._is_short(arg) for arg in node.args):
            return self._compound(node, real)
        shared = self.uses[node] > 1 and not self._is_cheap(node)
        if shared or self._depth >= _MAX_DEPTH:
            return self.temporary(node, real=real), _ATOM
        self._depth += 1
        result = self._compound(node, real)
        self._depth -= 1
        return result

    def temporary(self, node: Node, *, real: bool = False) -> str:
        if node not in self.named:
            depth, self._depth = self._depth, 0
            text = self._compound(node, real)[0]
            self._depth = depth
            self.named[node] = self.name(("temporary", node), "t")
            self.define(f"{self.named[node]} = {text};", node.address)
        return self.named[node]

    def _is_short(self, node: Node) -> bool:
        named = node in self.named or self.uses[node] > 1
        return named or not node.args or self.is_fixed(node) or self._is_cheap(node)

    def _is_cheap(self, node: Node) -> bool:
        if node.op == "load":
            # `a[b[i]]` says more in place than through a temporary, but a chain of them grows.
            inner = [n for n in _atoms(node.args[0]) if n.op == "load" and not self.is_fixed(n)]
            return not any(
                a.op == "load" and not self.is_fixed(a) for n in inner for a in _atoms(n.args[0])
            )
        return node.op == "sum" and len(node.args) == 1 and not node.args[0].args

    def assign(self, target: str, old: Node | None, value: Node, *, real: bool = False) -> None:
        """Writes `target = value`, as `target += ...` or under `if` where it can."""
        prefix = ""
        original = value
        if value.op == "select" and old in value.args[1:] and value not in self.named:
            condition, taken, other = value.args
            condition = condition if other is old else self.context.values.negate(condition)
            prefix, value = f"if ({self.text(condition)}) ", taken if other is old else other
        self.updates.pop(original, None)
        fresh = value not in self.named and not self.is_fixed(value) and value.args
        if fresh and value.op not in ("after", "changed"):
            if value is original and old and old.op == "phi":
                text = self._update(old, value) or f"= {self._compound(value, real)[0]}"
                self.named[value] = target
            elif self.uses[value] > 1 and not self._is_cheap(value):
                text = f"= {self.text(value, real=real)}"
            else:
                text = self._update(old, value) or f"= {self.text(value, real=real)}"
        else:
            text = f"= {self.text(value, real=real)}"
        if prefix and old and old.op == "phi":
            self.named[original] = target
        if text != f"= {target}":
            self.define(f"{prefix}{target} {text};", None)

    def _update(self, old: Node | None, value: Node) -> str | None:
        values = self.context.values
        if old is None:
            return None
        if value.op in ("fadd", "fsub"):
            terms = self._addends(value)
            own = [term for term in terms if term[0] > 0 and self._same(term[1], old)]
            if own:
                terms.remove(own[0])
                if all(sign < 0 for sign, _ in terms):
                    return f"-= {self._float_sum([(1, term) for _, term in terms])[0]}"
                return f"+= {self._float_sum(terms)[0]}"
        if value.op == "sum" and ((old.id,), 1) in value.terms:
            return f"+= {self.text(values.subtract(value, old))}"
        symbol = {"fmul": "*", "xor": "^", "or": "|", "and": "&"}.get(value.op)
        if symbol and old in value.args:
            other = value.args[1] if value.args[0] is old else value.args[0]
            return f"{symbol}= {self.text(other, real=value.op == 'fmul')}"
        return None

    def _same(self, node: Node, old: Node) -> bool:
        node = node.args[0] if node.op == "after" else node
        both = node.op in _VARIABLES and old.op in _VARIABLES
        return node is old or (both and self.variable(node) == self.variable(old))

    def _compound(self, node: Node, real: bool) -> Text:
        op, args = node.data if node.op == "bits" else node.op, node.args
        if op == "load":
            return self.access(args[0], node.data), _ATOM
        if op == "sum":
            return self._polynomial(node)
        if op in ("fadd", "fsub"):
            return self._float_sum(self._addends(node))
        if op == "fmul":
            factors = [self.text(f, real=True, limit=_UNARY) for f in self._flatten(node, op)]
            return " * ".join(sorted(factors, key=_order)), _PRODUCT
        if op == "fneg":
            return f"-{self.text(args[0], real=True, limit=_ATOM)}", _UNARY
        if op == "compare":
            outcomes, size = node.data
            if outcomes in (GREATER, GREATER | EQUAL) and args[1].op not in ("int", "real"):
                outcomes, args = mirrored(outcomes), args[::-1]
            left, right = (self.text(arg, real=size > 0, limit=_SUM) for arg in args)
            return f"{left} {_RELATIONS[outcomes]} {right}", _LOOSE
        if op == "select":
            parts = [self.text(arg, real=real and n > 0, limit=_SUM) for n, arg in enumerate(args)]
            return "{} ? {} : {}".format(*parts), _LOOSE
        if op == "not":
            return f"!{self.text(args[0], limit=_ATOM)}", _UNARY
        if op in ("to_float", "to_int"):
            kind = "double" if op == "to_float" else "long"
            return f"({kind}) {self.text(args[0], real=op == 'to_int', limit=_ATOM)}", _UNARY
        if op in _INFIX:
            left, right = (self.text(arg, real=op == "fdiv", limit=_UNARY) for arg in args)
            symbol = _INFIX[op] * (2 if op in ("and", "or") and is_condition(node) else 1)
            return f"{left} {symbol} {right}", _PRODUCT if symbol in "*/%" else _LOOSE
        floats = op in FLOAT_OPERATIONS or op == "math"
        arguments = ", ".join([self.text(arg, real=floats) for arg in args])
        return f"{node.data if op == 'math' else op}({arguments})", _ATOM

    def _is_inline(self, node: Node) -> bool:
        hidden = node in self.named or node in self.updates or self.is_fixed(node)
        return not hidden and self.uses[node] <= 1

    def _flatten(self, node: Node, op: str) -> list[Node]:
        parts, pending = [], list(node.args)
        while pending:
            part = pending.pop()
            if part.op == op and self._is_inline(part):
                pending += part.args
            else:
                parts.append(part)
        return parts

    def _addends(self, node: Node) -> list[tuple[int, Node]]:
        terms, pending = [], [(1, node)]
        while pending:
            sign, part = pending.pop()
            if part.op in ("fadd", "fsub", "fneg") and (part is node or self._is_inline(part)):
                signs = {"fadd": (1, 1), "fsub": (1, -1), "fneg": (-1,)}[part.op]
                pending += [(sign * s, arg) for s, arg in zip(signs, part.args, strict=True)][::-1]
            else:
                terms.append((sign, part))
        return terms

    def _float_sum(self, terms: list[tuple[int, Node]]) -> Text:
        if len(terms) == 1 and terms[0][0] > 0:
            return self._text(terms[0][1], True)
        return _signed([(s, self.text(term, real=True, limit=_PRODUCT)) for s, term in terms]), _SUM

    def _polynomial(self, node: Node) -> Text:
        nodes, values = self.context.values.nodes, self.context.values
        if node.constant == -1 and node.terms[0][1] == -1 and len(node.terms) == 1:
            return f"~{self.text(values.invert(node), limit=_ATOM)}", _UNARY
        groups: dict[tuple[int, ...], list[tuple[tuple[int, ...], int]]] = {}
        for factors, coefficient in node.terms:
            moving = tuple(f for f in factors if not (self.scope and self.is_fixed(nodes[f])))
            still = tuple(f for f in factors if f not in moving)
            groups.setdefault(moving, []).append((still, coefficient))
        groups.setdefault((), []).append(((), node.constant))
        terms = []
        for moving, parts in groups.items():
            scale = values.collect(parts)
            texts = [self.text(nodes[f], limit=_UNARY) for f in moving]
            if scale.terms:
                terms.append((1, " * ".join([self.name(scale, "n"), *texts])))
            elif scale.constant:
                size = [_number(values.integer(abs(scale.constant)))[0]]
                terms.append(
                    (
                        scale.constant,
                        " * ".join(size[abs(scale.constant) == 1 and bool(texts) :] + texts),
                    )
                )
        return _signed(terms), _SUM

    def access(self, address: Node, size: int) -> str:
        place = self.subscripter.subscripts(address, size, self.scope, self.nest)
        text = self._base(place.base, size) + "".join(
            [f"[{self._subscript(dimension)}]" for dimension in place.dimensions]
        )
        if place.member is None:
            return text
        return f"{text}{'.' if place.dimensions else '->'}f{abs(place.member)}"

    def _base(self, base: Base, size: int) -> str:
        root = base.root
        if root.op in ("phi", "join") and root.loops & self.scope:
            return self.variable(root)
        if root.args and root.op not in ("after", "changed") and not self.is_fixed(root):
            return self.text(root, limit=_ATOM)
        return self.name(base, "b" if size == 1 else "a")

    def _subscript(self, dimension: Dimension) -> str:
        terms = []
        for scale, factors in dimension.terms:
            texts = [self.text(factor, limit=_UNARY) for factor in factors]
            terms.append((scale, " * ".join([str(abs(scale))] * (abs(scale) != 1) + texts)))
        terms += [(1, "n")] if dimension.shifted else []
        terms += [(dimension.offset, str(abs(dimension.offset)))] if dimension.offset else []
        return _signed(terms) or "0"


def _atoms(value: Node) -> tuple[Node, ...]:
    return value.args if value.op == "sum" else (value,)


def _order(text: str) -> tuple[bool, int, str]:
    return text[0].isdigit() and "." not in text, len(text) > 3, text


def _signed(terms: list[tuple[int, str]]) -> str:
    ordered = sorted(terms, key=lambda term: (term[1].isdigit(), term[0] < 0, _order(term[1])))
    text = "".join(f" {'-' if sign < 0 else '+'} {term}" for sign, term in ordered)
    return text[3:] if text.startswith(" +") else "-" * bool(text) + text[3:]


def _number(node: Node) -> Text:
    value = node.constant
    text = str(abs(value)) if abs(value) < 4096 else hex(abs(value) % (1 << 64))
    return (f"-{text}", _UNARY) if value < 0 else (text, _ATOM)


def _real(text: str) -> Text:
    digits = text.lstrip("-")
    if digits in ("inf", "nan"):
        digits = "1e999"
    elif digits.isdigit():
        digits += ".0"
    return (f"-{digits}", _UNARY) if text.startswith("-") else (digits, _ATOM)
