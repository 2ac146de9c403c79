"""Symbols to source functions.

The symbol table says what code there is, and DWARF only describes it: entries go missing for
split, merged and outlined functions, but symbols do not.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace

from lsp_server.binary import elf, names
from lsp_server.binary.dwarf import DebugInfo, Subprogram
from lsp_server.binary.errors import UnreadableError
from lsp_server.binary.image import Image, Symbol
from lsp_server.binary.lines import line_table
from lsp_server.binary.program import (
    Function,
    Inline,
    Language,
    LineTable,
    Position,
    Program,
    Span,
    Variable,
    is_system_file,
)

NO_DEBUG_INFO = (
    "it has no debug information, so its results have no source lines; "
    "rebuild with -g, which does not change the code"
)
_STRIPPED = "it is stripped of its symbols; scan the objects, or a copy from before `strip`"
_ONLY_EXPORTS = (
    "it is stripped, so only its exported functions are listed, with no source lines; "
    "build with -g, and scan the objects or a copy from before `strip`"
)
_NO_CODE = "it holds only debug information; scan the program that it belongs to"
_FORTRAN_SUFFIXES = (".f", ".for", ".ftn", ".f77", ".f90", ".f95", ".f03", ".f08")
_MAX_CLONES = 7
_CXX_SUFFIXES = (".cc", ".cpp", ".cxx", ".c++", ".hpp", ".hh", ".hxx")


@dataclass
class _Group:
    """The symbols of one source function."""

    name: str
    qualified_name: str
    language: Language
    declared: Position | None
    symbols: list[Symbol] = field(default_factory=list)


def read_program(
    content: bytes, only: Collection[str] | None = None, debug_file: bytes | None = None
) -> Program:
    """Reads one ELF image. `only` limits the work to functions of those names."""
    image, sections = elf.load(content)
    if debug_file:
        described, sections = elf.load(debug_file)
        objects = (*described.objects, *(symbol for symbol in image.objects if symbol.imported))
        image = replace(image, functions=described.functions, objects=objects)
    if image.functions and not any(image.constant(s.address, 1) for s in image.functions):
        raise UnreadableError(_NO_CODE)
    if image.linked and not image.functions:
        raise UnreadableError(_STRIPPED)
    problems = []
    debug = None
    if sections.get(".debug_info"):
        try:
            debug = DebugInfo(sections, image)
            debug.read()
            plain = (s for s in image.functions if s.name == names.parent_symbol(s.name))
            debug.find_definitions(plain)
        except MemoryError:
            raise
        except Exception as error:  # the code is still worth analysing
            problems.append(_damaged(error))
    elif image.functions:
        only_exports = image.linked and not any(symbol.local for symbol in image.functions)
        problems.append(_ONLY_EXPORTS if only_exports else NO_DEBUG_INFO)
    lines = line_table(debug.rows if debug else [])
    functions = []
    # The first row at a function's address is its opening line, and the last its first statement.
    openings = {r.address: r.position for r in reversed(debug.rows if debug else []) if r.position}
    for group in _groups(image, debug, openings):
        if only is None or group.name in only or group.qualified_name in only:
            try:
                functions.append(_function(group, debug, lines))
            except MemoryError:
                raise
            except Exception as error:
                functions.append(_function(group, None, lines))
                problems = problems or [_damaged(error)]
    return Program(
        image,
        lines,
        _with_outlined(functions, image, lines),
        tuple(problems),
        frozenset(debug.dead_ends if debug else ()),
        debug.arities if debug else {},
    )


def _damaged(error: Exception) -> str:
    return (
        f"its debug information cannot be read in full ({type(error).__name__}), so source lines "
        "may be missing; rebuild with plain -g"
    )


def _groups(image: Image, debug: DebugInfo | None, openings: dict[int, Position]) -> list[_Group]:
    groups: dict[object, _Group] = {}
    by_parent: dict[str, _Group] = {}
    has_fortran_main = any(symbol.name == "MAIN__" for symbol in image.functions)
    # Plain symbols go first, so that each clone finds its parent.
    for symbol in sorted(image.functions, key=lambda s: s.name != names.parent_symbol(s.name)):
        parent = names.parent_symbol(symbol.name)
        subprogram = debug.subprograms.get(symbol.address) if debug else None
        if names.is_generated(symbol.name) or names.is_standard_library(parent):
            continue
        if symbol.name == "main" and has_fortran_main:
            continue
        if names.is_outlined(symbol.name) or symbol.name.startswith("master."):
            subprogram = None
        if subprogram and subprogram.artificial and subprogram.name != "operator()":
            continue
        group = _describe(symbol, subprogram, openings.get(symbol.address))
        if group.declared and is_system_file(group.declared.file):
            continue
        if parent != symbol.name and parent in by_parent and not (subprogram and group.declared):
            group = by_parent[parent]
        else:
            # Template instances share a declaration; constructor variants share their code.
            place = group.declared[:2] if group.declared else symbol.address
            group = groups.setdefault((group.name, place), group)
        group.symbols.append(symbol)
        by_parent[parent] = group
    return sorted(groups.values(), key=lambda group: group.symbols[0].address)


def _describe(symbol: Symbol, subprogram: Subprogram | None, opening: Position | None) -> _Group:
    declared = (subprogram and subprogram.declared) or opening
    parent = names.parent_symbol(symbol.name)
    language = subprogram.unit.language if subprogram else _guess_language(parent, declared)
    name, qualified = names.source_names(symbol.name, fortran=language == "fortran")
    if subprogram and subprogram.name and (not parent.startswith("_Z") or name == parent):
        qualified = qualified.removesuffix(name) + subprogram.name
        name = subprogram.name
    return _Group(name, qualified, language, declared)


def _guess_language(symbol: str, declared: Position | None) -> Language:
    file = declared.file.lower() if declared else ""
    if symbol.startswith("_Z") or file.endswith(_CXX_SUFFIXES):
        return "c++"
    if file:
        return "fortran" if file.endswith(_FORTRAN_SUFFIXES) else "c"
    return "fortran" if "_MOD_" in symbol or symbol.endswith("_") else "c"


def _function(group: _Group, debug: DebugInfo | None, lines: LineTable) -> Function:
    body = _body(group.symbols)
    function = _with_body(group, body, debug, lines)
    if function.source is None or not _is_clone(body, body):
        return function
    others = [symbol for symbol in group.symbols if symbol is not body and _is_clone(symbol, body)]
    clones = (_with_body(group, symbol, debug, lines) for symbol in others[:_MAX_CLONES])
    return replace(function, clones=tuple(clones))


def _is_clone(symbol: Symbol, body: Symbol) -> bool:
    """Whether it is the same instance of a template, specialised for constant arguments."""
    is_alike = names.parent_symbol(symbol.name) == names.parent_symbol(body.name)
    return is_alike and ".constprop." in symbol.name and _preference(symbol)[0] > 1


def _with_body(group: _Group, body: Symbol, debug: DebugInfo | None, lines: LineTable) -> Function:
    main = debug.subprograms.get(body.address) if debug else None
    inlines: list[Inline] = []
    variables: list[Variable] = []
    if debug:
        parts = [debug.subprograms.get(symbol.address) for symbol in group.symbols]
        for part in {id(part): part for part in parts if part}.values():
            found, own = debug.contents(part)
            inlines += _without_self(found, group)
            variables += [*own, *part.unit.variables] if part is main else []
    source = None
    if group.declared:
        ranges = [(symbol.address, symbol.address + symbol.size) for symbol in group.symbols]
        source = span_of(group.declared, ranges, inlines, lines)
    return Function(
        name=group.name,
        qualified_name=group.qualified_name,
        symbols=tuple(symbol.name for symbol in group.symbols),
        entry=body.address,
        language=group.language,
        source=source,
        producer=main.unit.producer if main else "",
        returns=debug.returns(main) if debug and main and variables else None,
        inlines=tuple(inlines),
        variables=tuple(variables),
    )


def _body(symbols: list[Symbol]) -> Symbol:
    rank, _ = max(map(_preference, symbols))
    rivals = [symbol for symbol in symbols if _preference(symbol)[0] == rank]
    instance = names.chosen_instance(names.parent_symbol(symbol.name) for symbol in rivals)
    return max((x for x in rivals if names.parent_symbol(x.name) == instance), key=_preference)


def _preference(symbol: Symbol) -> tuple[int, int]:
    """The general body is better than a specialised clone, and that than a split-off piece."""
    name = symbol.name
    if names.is_cold(name) or names.is_outlined(name):
        return 0, symbol.size
    if ".part." in name or name.startswith(("master.", "_ZGV")):
        return 1, symbol.size
    if name.endswith("D0Ev") and names.source_names(name)[0].startswith("~"):
        return 2, symbol.size  # the destructor that also frees
    return 3 if name == names.parent_symbol(name) else 2, symbol.size


def _without_self(inlines: Iterable[Inline], host: _Group | Inline) -> list[Inline]:
    """A function that was split and put together again is recorded as inlined into itself."""
    result = []
    for inline in inlines:
        called = inline.called and inline.called[:2]
        if inline.name == host.name and called in (None, host.declared and host.declared[:2]):
            result += _without_self(inline.children, host)
        else:
            result.append(replace(inline, children=tuple(_without_self(inline.children, inline))))
    return result


def span_of(
    declared: Position, ranges: Iterable[tuple[int, int]], inlines: list[Inline], lines: LineTable
) -> Span:
    """From the declaration to the last line that has code of the function's own."""
    last = max(
        [declared.line]
        + [i.called.line for i in inlines if i.called and i.called.file == declared.file]
    )
    for start, end in ranges:
        for address, position in lines.within(start, end):
            later = position.line > last and position.file == declared.file
            if later and not any(inline.covers(address) for inline in inlines):
                last = position.line
    return Span(declared.file, declared.line, last)


def _with_outlined(
    functions: list[Function], image: Image, lines: LineTable
) -> tuple[Function, ...]:
    """clang's outlined bodies do not carry their parent's name, so their line must tell."""
    for symbol in image.functions:
        if symbol.name.startswith(".omp_outlined") and (position := lines.at(symbol.address)):
            hosts = [
                (function.source.line, index)
                for index, function in enumerate(functions)
                if function.source and function.source.holds(position)
            ]
            if hosts:
                host = functions[index := max(hosts)[1]]
                functions[index] = replace(host, symbols=(*host.symbols, symbol.name))
    return tuple(functions)
