"""DWARF entries: which source function each piece of code is, and what was inlined into it."""

import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from elftools.dwarf.dwarfinfo import DebugSectionDescriptor, DwarfConfig, DWARFInfo

from lsp_server.binary.commons import unplaced_members
from lsp_server.binary.image import Image, Range, Symbol
from lsp_server.binary.lines import Row, file_table, read_rows
from lsp_server.binary.names import is_standard_library, source_names, without_template_arguments
from lsp_server.binary.program import (
    Arity,
    Inline,
    Language,
    Position,
    Returned,
    Variable,
    is_system_file,
)
from lsp_server.binary.prototypes import arity_of, symbol_of
from lsp_server.binary.variables import (
    declared_at,
    describe_type,
    holder,
    inherited,
    members_of,
    read_variable,
    text,
)

_FORTRAN = (0x07, 0x08, 0x0E, 0x22, 0x23, 0x2D)
_CXX = (0x04, 0x19, 0x1A, 0x21, 0x2A, 0x2B)
_SCOPES = ("DW_TAG_namespace", "DW_TAG_module")
_CLASSES = ("DW_TAG_structure_type", "DW_TAG_class_type")
_VARIABLES = ("DW_TAG_variable", "DW_TAG_formal_parameter")
_CALL_SITES = {
    "DW_TAG_call_site": ("DW_AT_call_return_pc", "DW_AT_call_origin"),
    "DW_TAG_GNU_call_site": ("DW_AT_low_pc", "DW_AT_abstract_origin"),
}
_CALL_FRAME, _RBP = 0x9C, 0x56
_SECTIONS = (
    "info", "aranges", "abbrev", "frame", "str", "loc", "ranges", "line", "pubtypes", "pubnames",
    "addr", "str_offsets", "line_str", "loclists", "rnglists", "sup", "types",
)  # fmt: skip


@dataclass(frozen=True)
class Unit:
    language: Language
    producer: str
    variables: list[Variable] = field(default_factory=list)


@dataclass(frozen=True)
class Subprogram:
    name: str | None
    declared: Position | None
    artificial: bool
    unit: Unit
    die: Any


def _guard_siblings(unit: Any) -> None:
    """pyelftools follows a damaged `DW_AT_sibling` backwards for ever, in its own walks too."""
    unguarded = unit.iter_DIE_children

    def children(parent: Any) -> Iterator[Any]:
        last = parent.offset
        for child in unguarded(parent):
            if child.offset <= last:
                raise ValueError("an entry's sibling lies before it")
            last = child.offset
            yield child

    unit.iter_DIE_children = children


def _scopes(die: Any) -> list[str]:
    """Those around a function, outermost first. They name one that has no linkage name.

    gcc gives none to a template that is instantiated with a lambda or with a file's own type.
    """
    names: list[str] = []
    scope = holder(die, "DW_AT_name")
    while scope and (scope := scope.get_parent()) and scope.tag in (*_SCOPES, *_CLASSES):
        if name := text(scope, "DW_AT_name"):
            names.insert(0, without_template_arguments(name))
    return names


class DebugInfo:
    """Reads the line rows and subprograms at once, and the inside of a subprogram on demand."""

    def __init__(self, sections: dict[str, bytes], image: Image) -> None:
        self._objects = {symbol.name: symbol for symbol in image.objects}
        descriptors: dict[str, Any] = {"eh_frame_sec": None, "gnu_debugaltlink_sec": None}
        for name in _SECTIONS:
            data = sections.get(f".debug_{name}")
            descriptors[f"debug_{name}_sec"] = (
                DebugSectionDescriptor(io.BytesIO(data), name, 0, len(data), 0) if data else None
            )
        self._is_x86 = image.architecture == "x86-64"
        config = DwarfConfig(True, "x64" if self._is_x86 else "AArch64", 8)
        self._info: Any = DWARFInfo(config=config, **descriptors)
        self._range_lists: Any = self._info.range_lists()
        self._files: dict[int, list[str]] = {}
        self.rows: list[Row] = []
        self.subprograms: dict[int, Subprogram] = {}
        """By the start of each of their address ranges."""
        self.dead_ends: set[int] = set()
        self.arities: dict[str, Arity] = {}
        names = Counter(symbol.name for symbol in image.functions)
        self._unread = {*image.imports.values(), *(x for x, count in names.items() if count == 1)}
        """The symbols whose prototypes have not been met. Several files may each have an `init`."""
        self._defined: dict[tuple[str | None, Position | None], Position] = {}
        """Where a function opens, by its name and the place of its prototype."""

    def read(self) -> None:
        """What was read before an exception stays."""
        units = list(self._info.iter_CUs())
        for unit in units:
            _guard_siblings(unit)
            program = self._info.line_program_for_CU(unit)
            if program is not None:
                directory = inherited(unit.get_top_DIE(), "DW_AT_comp_dir") or b""
                files = self._files[unit.cu_offset] = file_table(program, directory)
                self.rows += read_rows(program, files)
        for unit in units:
            top = unit.get_top_DIE()
            code = inherited(top, "DW_AT_language")
            language: Language = "fortran" if code in _FORTRAN else "c++" if code in _CXX else "c"
            self._walk(top, Unit(language, text(top, "DW_AT_producer") or ""), local=False)

    def find_definitions(self, symbols: Iterable[Symbol]) -> None:
        """gcc places a C function at its prototype, if that is in a system header.

        So is any header that `-isystem` finds. The function's first row tells where it opens.
        """
        entries: dict[int, list[Position]] = {
            symbol.address: [] for symbol in symbols if symbol.address in self.subprograms
        }
        for row in self.rows:
            if row.position and row.address in entries:
                entries[row.address].append(row.position)
        for address, places in entries.items():
            own = self.subprograms[address]
            file = own.declared.file if own.declared and own.unit.language == "c" else None
            if file and places and all(place.file != file for place in places):
                self._defined[own.name, own.declared] = places[0]
        for address, own in self.subprograms.items():
            if opening := self._defined.get((own.name, own.declared)):
                self.subprograms[address] = replace(own, declared=opening)

    def _walk(self, scope: Any, unit: Unit, *, local: bool) -> None:
        fortran = unit.language == "fortran"
        for die in scope.iter_children():
            if die.tag == "DW_TAG_subprogram":
                if not fortran:
                    self._note_prototype(die)
                ranges = self._ranges(die)
                if ranges:
                    name = text(die, "DW_AT_name")
                    subprogram = Subprogram(
                        name and without_template_arguments(name),
                        self._declared(die),
                        bool(inherited(die, "DW_AT_artificial")),
                        unit,
                        die,
                    )
                    self.subprograms.update((start, subprogram) for start, _ in ranges)
                # Internal procedures and lambdas are described inside their host.
                if "DW_AT_declaration" not in die.attributes and not self._in_library(die):
                    self._walk(die, unit, local=True)
            elif die.tag in _SCOPES and text(die, "DW_AT_name") not in ("std", "__gnu_cxx"):
                self._walk(die, unit, local=False)
            elif local and die.tag in (*_CLASSES, "DW_TAG_lexical_block"):
                self._walk(die, unit, local=True)
            elif die.tag == "DW_TAG_variable" and "DW_AT_declaration" in die.attributes:
                symbol = self._objects.get(symbol_of(die) or "")
                if symbol and symbol.imported:
                    unit.variables.append(declared_at(die, symbol.address, fortran=fortran))
            elif not local and die.tag == "DW_TAG_variable" and "DW_AT_location" in die.attributes:
                unit.variables.extend(filter(None, [read_variable(die, None, fortran=fortran)]))

    def _in_library(self, die: Any) -> bool:
        declared = self._declared(die)
        return declared is not None and "/include/c++/" in declared.file

    def returns(self, subprogram: Subprogram) -> Returned:
        found = describe_type(subprogram.die, fortran=False)
        return "long double" if (found.kind, found.size) == ("float", 16) else found.kind

    def contents(self, subprogram: Subprogram) -> tuple[list[Inline], list[Variable]]:
        fortran = subprogram.unit.language == "fortran"
        base = inherited(subprogram.die, "DW_AT_frame_base")
        frame_base = None
        if base == [_CALL_FRAME]:
            frame_base = 8 if self._is_x86 else 0
        elif base == [_RBP] and self._is_x86:
            frame_base = -8
        variables: list[Variable] = []
        read = partial(read_variable, frame_base=frame_base, fortran=fortran, x86=self._is_x86)
        lent: list[Variable] = []
        inlines = list(self._inlines(subprogram.die, read, variables, lent, own=True))
        variables += lent  # last, as one may share its place with an array
        if fortran:
            variables += unplaced_members(subprogram.die, self._objects)
        return inlines, variables

    def _inlines(
        self,
        scope: Any,
        read: Callable[[Any], Variable | None],
        variables: list[Variable],
        lent: list[Variable],
        *,
        own: bool,
    ) -> Iterator[Inline]:
        """Adds the variables that it passes to `variables`, and its callees' scalars to `lent`."""
        for die in scope.iter_children():
            if die.tag == "DW_TAG_inlined_subroutine":
                yield self._inline(die, tuple(self._inlines(die, read, variables, lent, own=False)))
            elif die.tag in ("DW_TAG_lexical_block", "DW_TAG_common_block"):
                yield from self._inlines(die, read, variables, lent, own=own)
            elif die.tag in _CALL_SITES:
                self._note_call(die)
            elif die.tag in _VARIABLES and (own or "DW_AT_location" in die.attributes):
                variable = read(die)
                if variable and variable.frame is not None and variable.parameter:
                    variable = replace(variable, members=members_of(die))
                if variable and (own or variable.kind == "aggregate"):
                    variables.append(variable)
                elif variable and variable.frame is not None and not variable.parameter:
                    lent.append(variable)

    def _note_call(self, die: Any) -> None:
        after, origin = _CALL_SITES[die.tag]
        known = after in die.attributes and origin in die.attributes
        callee = die.get_DIE_from_attribute(origin) if known else None
        if callee and inherited(callee, "DW_AT_noreturn"):
            self.dead_ends.add(die.attributes[after].value)
        if callee and not self._is_fortran(die):
            self._note_prototype(callee)

    def _note_prototype(self, die: Any) -> None:
        if (symbol := symbol_of(die)) in self._unread and not is_standard_library(symbol):
            self._unread.remove(symbol)
            is_c = inherited(die.cu.get_top_DIE(), "DW_AT_language") not in _CXX
            if arity := arity_of(die, is_c=is_c):
                self.arities[symbol] = arity

    def _inline(self, die: Any, children: tuple[Inline, ...]) -> Inline:
        whole, symbol = text(die, "DW_AT_name") or "inlined", text(die, "DW_AT_linkage_name")
        name = without_template_arguments(whole)
        instance = symbol or (whole if whole != name else "")
        qualified = source_names(symbol)[1] if symbol else "::".join([*_scopes(die), name])
        called = self._position(die, die, "DW_AT_call")
        start = die.attributes.get("DW_AT_entry_pc")
        entry = start.value if start and "addr" in start.form else None
        declared, ranges = self._declared(die), self._ranges(die)
        # A split-off part that was put back is called from its function's declaration.
        declared, called = (self._defined.get((name, at), at) for at in (declared, called))
        is_own = declared is not None and not is_system_file(declared.file)
        pointer = is_own and describe_type(die, fortran=False).kind == "pointer"
        return Inline(
            name, qualified, symbol, declared, called, ranges, children, entry, pointer, instance
        )

    @staticmethod
    def _is_fortran(die: Any) -> bool:
        return inherited(die.cu.get_top_DIE(), "DW_AT_language") in _FORTRAN

    def _declared(self, die: Any) -> Position | None:
        with_file = holder(die, "DW_AT_decl_file")
        return self._position(die, with_file, "DW_AT_decl") if with_file else None

    def _position(self, die: Any, with_file: Any, prefix: str) -> Position | None:
        files = self._files.get(with_file.cu.cu_offset, [])
        index, line = inherited(with_file, f"{prefix}_file"), inherited(die, f"{prefix}_line")
        if index is None or not line or index >= len(files):
            return None
        return Position(files[index], line, inherited(die, f"{prefix}_column") or None)

    def _ranges(self, die: Any) -> tuple[Range, ...]:
        attributes = die.attributes
        ranges = []
        if "DW_AT_low_pc" in attributes and "DW_AT_high_pc" in attributes:
            low, high = attributes["DW_AT_low_pc"].value, attributes["DW_AT_high_pc"]
            ranges.append((low, high.value + (0 if "addr" in high.form else low)))
        elif "DW_AT_ranges" in attributes and self._range_lists:
            base = inherited(die.cu.get_top_DIE(), "DW_AT_low_pc") or 0
            offset = attributes["DW_AT_ranges"].value
            for entry in self._range_lists.get_range_list_at_offset(offset, die.cu):
                if hasattr(entry, "base_address"):
                    base = entry.base_address
                else:
                    start = 0 if entry.is_absolute else base
                    ranges.append((start + entry.begin_offset, start + entry.end_offset))
        return tuple((start, end) for start, end in ranges if 0 < start < end)
