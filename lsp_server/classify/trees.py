"""Splits C into the ASTNN's statement trees, each flattened in pre-order.

A compound statement gives a tree for its header, the trees of its body, and an end mark. The tree
encoder sees a subtree only as a sum, so a token carries a little of its surroundings: a subscript
its form, and a temporary the operation that defined it.
"""

import re
import sys
from collections.abc import Iterable
from typing import Any, NamedTuple

from pycparser import c_ast, c_parser

_NUMBERED = re.compile(r"([a-z])\d+")
_VARIABLE = re.compile(r"\b([abfnprstvx])\d+\b")
_INDEX = re.compile(r"[ijklm]|i\d+")
_PLAIN_FLOATS = {"0.0", "1.0", "2.0", "0.5", "0.25", "4.0"}
_MAX_ARRAYS = 3
_RECURSION_LIMIT = 100_000  # a sum of n terms is n deep
_MAX_PARSED = 4_000
_parsed: dict[str, Any] = {}
"""By the form of a line. Normalised C repeats its forms, within a function and between them."""


class UnparsableError(Exception):
    """C that pycparser rejects."""


class Tree(NamedTuple):
    """`ends[n]` is one past the last node of the subtree at node n."""

    line: int
    depth: int
    """How many loops it is in."""
    tokens: tuple[str, ...]
    ends: tuple[int, ...]


def statement_trees(code: str) -> list[Tree]:
    """`code` is one function, with a statement, the head of a block or a `}` on each line."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
    lines = [_form(line.strip()) for line in code.splitlines()[1:-1]]
    splitter = _Splitter()
    try:
        _parse(line for line, _ in lines if line not in ("}", "else {"))
        for number, (line, names) in enumerate(lines, start=2):
            splitter.names = names
            splitter.read(number, line)
    except (c_parser.ParseError, RecursionError, IndexError, ValueError) as error:
        raise UnparsableError(str(error)) from error
    if splitter.blocks:
        raise UnparsableError("a block is not closed")
    return splitter.trees or [Tree(1, 0, ("empty",), (1,))]


def _form(line: str) -> tuple[str, dict[str, str]]:
    """The line with its variables numbered from 0, and the true name of each."""
    forms: dict[str, str] = {}

    def rename(match: re.Match[str]) -> str:
        return forms.setdefault(match[0], f"{match[1]}{len(forms)}")

    return _VARIABLE.sub(rename, line), {form: name for name, form in forms.items()}


def _parse(lines: Iterable[str]) -> None:
    if len(_parsed) > _MAX_PARSED:
        _parsed.clear()
    if new := [line for line in dict.fromkeys(lines) if line not in _parsed]:
        body = "\n".join(line + "}" * line.endswith("{") for line in new)
        function = c_parser.CParser().parse(f"void f() {{\n{body}\n}}").ext[-1]
        _parsed.update(list(zip(new, function.body.block_items, strict=True)))


class _Splitter:
    def __init__(self) -> None:
        self.trees: list[Tree] = []
        self.blocks: list[tuple[int, str | None]] = []
        """The open ones: the line of each, and the mark of its end."""
        self.indices: list[str] = []
        self.defined: dict[str, str] = {}
        self.arrays: list[str] = []
        self.names: dict[str, str] = {}

    def read(self, number: int, line: str) -> None:
        if line == "}":
            self._close()
        elif line == "else {":
            end = self.trees.pop()
            self.trees.append(end._replace(tokens=("else",)))
            self.blocks.append((end.line, "end"))
        else:
            self._statement(number, _parsed[line], opens=line.endswith("{"))

    def _close(self) -> None:
        number, mark = self.blocks.pop()
        if mark == "end loop":
            self.indices.pop()
        if mark:
            self._tree(number, mark)

    def _statement(self, number: int, node: Any, *, opens: bool = False) -> None:
        if isinstance(node, c_ast.For | c_ast.While):
            counted = isinstance(node, c_ast.For)
            kind = f"{'for' if counted else 'while'}@{min(len(self.indices), 3)}"
            self._tree(number, kind, node.cond.right if counted else node.cond)
            self.indices.append(node.cond.left.name if counted else "")
            self.blocks.append((number, "end loop"))
        elif isinstance(node, c_ast.If | c_ast.Switch):
            is_if = isinstance(node, c_ast.If)
            self._tree(number, "if" if is_if else "switch", node.cond)
            self.blocks.append((number, "end"))
            if is_if and not opens:
                self._statement(number, node.iftrue)
                self._close()
        elif isinstance(node, c_ast.Case):
            if opens:  # too deep a body is printed as `{ }`
                self.blocks.append((number, None))
        elif not isinstance(node, c_ast.Compound | c_ast.EmptyStatement):
            self._tree(number, f"do@{min(len(self.indices), 3)}", node)
            if isinstance(node, c_ast.Assignment) and isinstance(node.lvalue, c_ast.ID):
                self.defined[self.names.get(node.lvalue.name, node.lvalue.name)] = self._kind(
                    node.rvalue
                )

    def _tree(self, number: int, root: str, child: Any = None) -> None:
        tokens, ends = [root], [0]
        self.arrays = []
        if child is not None:
            self._add(child, tokens, ends)
        ends[0] = len(tokens)
        self.trees.append(Tree(number, len(self.indices), tuple(tokens), tuple(ends)))

    def _add(self, node: Any, tokens: list[str], ends: list[int]) -> None:
        position = len(tokens)
        tokens.append(self._token(node))
        ends.append(0)
        if isinstance(node, c_ast.FuncCall):
            children = node.args.exprs if node.args else []
        elif isinstance(node, c_ast.Cast):
            children = [node.expr]
        elif isinstance(node, c_ast.StructRef):
            children = [node.name]
        else:
            children = node
        for child in children:
            self._add(child, tokens, ends)
        ends[position] = len(tokens)

    def _token(self, node: Any) -> str:
        if isinstance(node, c_ast.ID):
            return self._name(node.name)
        if isinstance(node, c_ast.ArrayRef):
            return f"[{self._subscript(node.subscript)}]"
        if isinstance(node, c_ast.BinaryOp):
            sides = [self._kind(node.left), self._kind(node.right)]
            if node.op in "*-" and set(sides) <= {"element", "t"}:
                square = getattr(node.left, "name", 0) == getattr(node.right, "name", 1)
                return "square" if square else f"{node.op} {' '.join(sorted(sides))}"
        if isinstance(node, c_ast.Assignment):
            return f"{self._kind(node.lvalue)} {node.op}"
        return self._kind(node)

    def _kind(self, node: Any) -> str:
        if isinstance(node, c_ast.ID):
            return "index" if _INDEX.fullmatch(node.name) else node.name[0]
        if isinstance(node, c_ast.Constant):
            return _constant(node.value)
        if isinstance(node, c_ast.BinaryOp | c_ast.Assignment):
            return str(node.op)
        if isinstance(node, c_ast.UnaryOp):
            return f"unary {node.op}"
        if isinstance(node, c_ast.FuncCall):
            return f"{node.name.name}()"
        if isinstance(node, c_ast.Cast):
            return f"({node.to_type.type.type.names[0]})"
        if isinstance(node, c_ast.StructRef):
            return "element" if node.type == "." else "->"
        return "element" if isinstance(node, c_ast.ArrayRef) else type(node).__name__

    def _name(self, name: str) -> str:
        if name in self.indices:  # counted from the innermost loop
            return f"index{min(self.indices[::-1].index(name), 2)}"
        match = _NUMBERED.fullmatch(name)
        letter = match[1] if match else name
        if letter in "ab":  # numbered within the statement: only sameness matters
            self.arrays += [] if name in self.arrays else [name]
            return f"{letter}{min(self.arrays.index(name), _MAX_ARRAYS)}"
        name = self.names.get(name, name)
        return f"t:{self.defined[name]}" if letter in "rt" and name in self.defined else letter

    def _subscript(self, node: Any) -> str:
        terms, pending = set(), [node]
        while pending:
            part = pending.pop()
            if isinstance(part, c_ast.BinaryOp) and part.op in "+-":
                is_step = isinstance(part.right, c_ast.Constant)
                terms |= {f"{part.op}c"} if is_step else set()
                pending += [part.left] if is_step else [part.left, part.right]
            elif isinstance(part, c_ast.ID) and part.name in self.indices:
                terms.add("inner" if part.name == self.indices[-1] else "outer")
            else:
                kind = self._kind(part)
                terms.add(kind if kind in ("element", "n", "v", "t") else "other")
        return " ".join(sorted(terms))


def _constant(text: str) -> str:
    if text.startswith("0x"):
        bits = int(text, 16)
        return "mask" if bits & (bits + 1) == 0 else "large"
    if not text.isdigit():
        size = float(text)
        extreme = not 1e-5 < size < 1e8
        return text if text in _PLAIN_FLOATS else "extreme" if extreme else "real"
    number = int(text)
    if number <= 4 or number in (8, 16, 32, 255):
        return text
    return "character" if 32 < number < 127 or number in (9, 10, 13) else "number"
